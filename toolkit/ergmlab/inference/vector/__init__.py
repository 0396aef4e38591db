"""The multiplier and the tests for several motifs at once."""
