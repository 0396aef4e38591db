"""The maximum-entropy problem: its multipliers, its primal, and the tests as the paper prints them."""
