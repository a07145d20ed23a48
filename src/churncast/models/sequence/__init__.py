"""Recurrent networks in JAX: the cells, the training loop, and the models of the daily series."""
