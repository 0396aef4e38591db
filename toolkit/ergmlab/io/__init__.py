"""Files: readers of graphs, tables of groups and of vertices, and writers."""
