"""The formula checker and the claim type."""
