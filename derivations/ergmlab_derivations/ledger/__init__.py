"""The papers' results as claims, each with its verdict and its checks."""
