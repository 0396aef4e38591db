"""The papers' results as claims, each with its verdict and its checks.

The checks use the library as a user does, through ``el``, and hold it against `ergmlab_derivations.derive`.
"""

import lazy_loader

# A package that imported its own module could deadlock when two threads first import them.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"catalogue": ["verify"]})
