"""From scores to action: reasons, campaigns and uplift."""
