"""The default model for activity logs."""
