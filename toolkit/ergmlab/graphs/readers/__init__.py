"""Files and objects in, edge tables out. Each format yields `RawGraphs`, and `rules` makes them simple graphs."""
