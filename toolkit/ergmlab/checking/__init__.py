"""The formula checker."""
