"""Samples of graphs from files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ergmlab._base.arguments import Number, to_choice
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.assembly import assemble
from ergmlab.graphs.building.request import Request
from ergmlab.graphs.sample import GraphSample
from ergmlab.io.folders import read_paths
from ergmlab.io.formats import EXTENSIONS, FORMATS


def read_graphs(
    path_or_paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    format: str | None = None,
    n_vertices: Any = None,
    weight: str | int | bool | None = None,
    symmetrize: str | None = None,
    threshold: Number | None = None,
) -> GraphSample:
    """Read a sample of graphs from a file, a folder, a glob, or a list of these.

    Loops are dropped, duplicate edges are merged, and a weight of 0 is no edge. The sample's ``notes`` say what was
    inferred, merged, dropped or skipped. Anything that could be read in two ways is an error that names the file, the
    line and the option that settles it.

    Parameters
    ----------
    path_or_paths : path or list of paths
        The files of a folder or a glob are read in natural order: g2 before g10.
    format : str, optional
        "edgelist", "long", "matrix", "graphml", "gml", "pajek", "graph6", "sparse6", "mtx", "tu", "npy", "npz" or
        "mat"; for an array of shape (n, n, n), "stack-first" or "stack-last". By default the file decides.
    n_vertices : int or list of labels, optional
        The vertices of each edge list, isolated ones included. Other formats must already have this many.
    weight : str or False, optional
        The column or attribute that holds the weights, or False (or "none") to ignore them. By default, the one
        called ``weight``, or else a table's third column.
    symmetrize : {"either", "both", "mean", "sum", "upper", "lower"}, optional
        How to combine the two directions of a pair: the larger weight in absolute value, the smaller, their mean or
        sum, or one half of the matrix alone. Asymmetric input needs one.
    threshold : number, optional
        Keep only the edges whose weight, after `symmetrize`, is strictly above this.

    Returns
    -------
    GraphSample

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "ties.csv").write_text("From;To;Weight\\nann;bob;0,5\\nbob;cy;2\\n")
    ...     sample = read_graphs(folder, n_vertices=4)
    >>> sample, sample.names
    (GraphSample(1 graph, 4 vertices, 2 weighted edges), ['ties'])
    """
    request = Request(GraphFileError, n_vertices, weight, symmetrize, threshold)
    return GraphSample.holding(assemble(read_paths(path_or_paths, _to_format(format), request), request))


def _to_format(format: str | None) -> str | None:
    """An extension, such as "g6" or "csv", also names its format."""
    name = str(format).lower()
    if format is None or (name not in FORMATS and f".{name}" in EXTENSIONS):
        return EXTENSIONS.get(f".{name}")
    return to_choice({"adjacency": "matrix"}.get(name, name), "format", FORMATS)
