"""Who responds to a treatment, learned from a randomised campaign."""
