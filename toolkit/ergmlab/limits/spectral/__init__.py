"""An upper bound from a kernel's mean and variance alone, for models that penalise triangles or other odd cycles."""
