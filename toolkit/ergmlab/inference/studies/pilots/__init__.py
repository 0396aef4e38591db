"""The power of a planned study whose graphs will be like those of a pilot."""
