"""The papers' results as claims, each with its verdict and its checks.

The checks use the library as a user does, through ``el``, and hold it against `ergmlab_derivations.derive`.
"""

from ergmlab_derivations.ledger.catalogue import verify

__all__ = ["verify"]
