"""All graphs on a few vertices, tabulated by their statistics."""
