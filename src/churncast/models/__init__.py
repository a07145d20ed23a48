"""Forecasting methods. `registry` lists them, and imports each only when it is used."""
