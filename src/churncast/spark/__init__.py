"""Runs the per-bucket code on a Spark cluster."""
