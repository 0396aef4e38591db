"""Tails, critical values, power and p-values of a sample of counts with a known law.

Every question is brought to one form, the upper tail of a sum of independent draws. `sampling_law` turns a lower tail
into an upper one and cuts the law down to its likely atoms (`centred_law`). `mean_tail` and `multiplier_tail` write the
event as "a sum is positive", and `sums` encloses its chance. `quantile` searches those tails for a critical value.
docs/critical-values.md has the proofs.
"""
