"""From files, databases and frames to `Records`."""
