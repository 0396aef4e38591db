"""The named laws with a density."""

from ergmlab.measures.families.beta import Beta, Uniform
from ergmlab.measures.families.gamma import Exponential, Gamma, Laplace
from ergmlab.measures.families.normal import Normal, TruncatedNormal
from ergmlab.measures.families.quartic import Quartic

__all__ = ["Beta", "Exponential", "Gamma", "Laplace", "Normal", "Quartic", "TruncatedNormal", "Uniform"]
