"""Tables with one edge in each row, whether they come from a file or from memory."""
