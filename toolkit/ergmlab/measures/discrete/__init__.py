"""Laws with atoms only: bases for edge weights, and laws of counts."""

from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.discrete.counts import Bernoulli, Binomial, Geometric, Poisson
from ergmlab.measures.discrete.finite import Discrete

__all__ = ["Bernoulli", "Binomial", "Discrete", "DiscreteMeasure", "Geometric", "Poisson"]
