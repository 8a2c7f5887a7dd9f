"""Honest and leaky scores, stability and the models that judge a selection."""
