"""The search for the phases of a model at its own number of vertices. `search` is the entry point."""
