"""Backtests, comparisons and tuning."""
