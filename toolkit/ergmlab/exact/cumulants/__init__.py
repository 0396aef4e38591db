"""Joint cumulants of motif counts where the edges are independent, and what follows from them."""
