"""Laws with atoms only: bases for edge weights, and laws of counts."""

from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.families.counts import Bernoulli, Binomial, Geometric, Poisson
from ergmlab.measures.families.finite import Discrete

__all__ = ["Bernoulli", "Binomial", "Discrete", "DiscreteMeasure", "Geometric", "Poisson"]
