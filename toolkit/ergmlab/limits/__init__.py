"""Limits as the sample or the network grows."""
