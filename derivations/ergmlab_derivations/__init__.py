"""Derivations from first principles, and the ledger of both papers' numbered results."""
