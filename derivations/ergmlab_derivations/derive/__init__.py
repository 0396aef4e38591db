"""Closed forms derived from first principles, without reading the library's."""
