"""The named laws with a density."""

from ergmlab.measures.continuous.beta import Beta, Uniform
from ergmlab.measures.continuous.gamma import Exponential, Gamma, Laplace
from ergmlab.measures.continuous.normal import Normal, TruncatedNormal
from ergmlab.measures.continuous.quartic import Quartic

__all__ = ["Beta", "Exponential", "Gamma", "Laplace", "Normal", "Quartic", "TruncatedNormal", "Uniform"]
