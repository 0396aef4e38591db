"""Critical points, transitions and phase diagrams."""
