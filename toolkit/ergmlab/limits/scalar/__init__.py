"""The scalar variational problem, solved with proof of global optimality."""
