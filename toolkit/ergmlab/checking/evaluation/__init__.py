"""The value of a formula at a point: in balls, with sums, integrals and limits done numerically, or in floats."""
