"""Draws a finished result as one offline page."""
