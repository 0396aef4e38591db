"""Delimited text and spreadsheets: their cells, their headers, and the graphs that they hold."""
