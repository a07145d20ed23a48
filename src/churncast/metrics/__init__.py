"""Measures of a forecast against what happened."""
