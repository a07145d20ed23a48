"""The three steps of a run: summarise the base, fit on a sample, score by bucket."""
