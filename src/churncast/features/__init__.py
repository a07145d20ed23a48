"""Point-in-time features: each value comes from one customer, one date and the history before it."""
