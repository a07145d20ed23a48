"""Learners that take a row of features and give one probability."""
