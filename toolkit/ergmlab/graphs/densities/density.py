"""Homomorphism densities of graphs and step kernels, with edge weights, node weights and weighted motifs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import blocks, rows_of
from ergmlab._base.resources import require_memory, thread_map
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.building.matrices import is_symmetric
from ergmlab.graphs.densities.contraction import Array, contract
from ergmlab.graphs.densities.cost import choose_dense, require_sparse_work
from ergmlab.graphs.densities.node_weights import flat_node_weights, to_row
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import Motif, MotifLike
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.sample import GraphSample, as_sample
from ergmlab.graphs.weighted_motif import WeightedMotif, as_weighted_motif

_BATCH_CELLS = 1 << 17
_WORTH_COUNTING = 1e7
"""Below this many multiplications, matrix products finish before the compiled counters have loaded."""


def density(motif: MotifLike | WeightedMotif, graphs: Any, node_weights: Any = None) -> Any:
    """Return the homomorphism density t(H, G) of a motif in each graph, or in a step kernel.

    This is the mean, over all n^v maps of the motif's v vertices into the graph, of the product of the weights on the
    images of its edges. The diagonal of a graph is zero, so t(edge, K_n) = (n - 1) / n.

    Parameters
    ----------
    motif : name, list of edges, networkx graph or WeightedMotif
        At most 8 vertices, connected or not. Only a `WeightedMotif` has exponents.
    graphs : GraphSample, anything that makes one, or StepKernel
    node_weights : array or dict, or a list with one for each graph, optional
        A weight for each vertex, or for each block of a kernel. A map is multiplied by the weights of its images.
        The divisor stays n^v. A dict goes by label, and an array follows the graph's own order of vertices (for a
        sample, ``sample.labels``).

    Returns
    -------
    ndarray or float
        One float for each graph; a float for a kernel. The only error is the rounding of floats.

    Examples
    --------
    >>> path = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    >>> density("star2", path) * 3**3  # the sum of the squared degrees
    array([14.])
    >>> density("C4", StepKernel([[0, 1], [1, 0]]))
    0.125
    >>> density(WeightedMotif({(0, 1): 2}), path, node_weights=[1, 1, 0]) * 3**2
    array([8.])
    """
    whole = as_weighted_motif(motif)
    parts, powers = Counter(whole.components()), [power for _, power in whole.edge_exponents]
    if isinstance(graphs, StepKernel):
        alpha = np.ones_like(graphs.sizes) if node_weights is None else to_row(node_weights, len(graphs.sizes))
        _require_powers(alpha, whole.node_exponents, "node", "node_weights")
        _require_powers(graphs.values, powers, "edge", "the kernel's values")
        return float(_multiply(parts, lambda part: _in_kernel(part, graphs, alpha))[0])
    if (
        node_weights is None
        and set(powers) == {1}
        and len(whole.node_exponents) <= 4
        and whole in parts
        and _is_ready(graphs)
    ):
        return _multiply(parts, lambda part: _in_stack(part, graphs))
    sample = as_sample(graphs)
    if not sample.n_vertices.all():
        raise InputError(f"graph {sample.names[sample.n_vertices.argmin()]} has no vertices, so it has no density")
    weights = None if node_weights is None else flat_node_weights(node_weights, sample, graphs)
    if weights is not None:
        _require_powers(weights, whole.node_exponents, "node", "node_weights")
    _require_powers(np.zeros(1), powers, "edge", "the weights of a graph, whose diagonal is 0,")
    if sample.edges.weights is not None:
        _require_powers(sample.edges.weights, powers, "edge", "the edge weights")
    return _multiply(parts, lambda part: _in_sample(part, sample, weights))


def _multiply(parts: Counter[WeightedMotif], connected: Callable[[WeightedMotif], Array]) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        result = np.prod([connected(part) ** copies for part, copies in parts.items()], axis=0)
    if not np.isfinite(result).all():
        raise LimitError("the products of these weights are past the range of floats; rescale the weights")
    return result


def _in_kernel(motif: WeightedMotif, kernel: StepKernel, node_weights: Array) -> Array:
    matrices, vectors = _raised(motif, kernel.values[None], node_weights[None])
    measures = {id(vector): vector * kernel.sizes for vector in vectors.values()}
    return contract(matrices | {(vertex,): measures[id(vector)] for vertex, vector in vectors.items()})


def _is_ready(stack: Any) -> bool:
    """Tell whether this is an array of many small graphs that conversion to a sample would leave as they are."""
    if type(stack) is not np.ndarray or stack.ndim != 3 or not 0 < stack.shape[1] == stack.shape[2] <= 64 < len(stack):
        return False
    is_hollow = stack.dtype == float and not stack.diagonal(axis1=1, axis2=2).any()
    return is_hollow and is_symmetric(stack) and bool(np.isfinite(stack).all())


def _in_stack(motif: WeightedMotif, stack: Array) -> Array:
    work = np.errstate(over="ignore", invalid="ignore")(lambda block: contract(dict.fromkeys(motif.pairs, block)))
    sums = thread_map(work, np.array_split(stack, 1 + stack.size // _BATCH_CELLS), "Densities")
    return np.concatenate(sums) / stack.shape[1] ** len(motif.node_exponents)


def _in_sample(motif: WeightedMotif, sample: GraphSample, node_weights: Array | None) -> Array:
    table, size = sample.edges, len(motif.node_exponents)
    n = table.n_vertices.astype(float)
    if size == 2 and node_weights is None:
        totals = np.diff(table.offsets).astype(float)
        if table.weights is not None:
            has_edges = totals > 0
            raised = table.weights ** motif.edge_exponents[0][1]
            totals[has_edges] = np.add.reduceat(raised, table.offsets[:-1][has_edges])
        return 2 * totals / n**2
    is_dense, operations = choose_dense(motif, n, 2.0 * np.diff(table.offsets))
    if node_weights is None and table.weights is None and operations.sum() > _WORTH_COUNTING:
        shape = Motif(size, motif.pairs)
        if size > 2 and (shape.degrees[-1] == size - 1 or shape.name == "C4"):  # every quotient has a fast counter
            from ergmlab.graphs.counting.count import count

            terms = homomorphism_expansion(shape).items()
            return sum(times * count(quotient, sample).astype(float) for quotient, times in terms) / n**size

    require_sparse_work(operations[~is_dense])
    first_vertex = np.cumsum(table.n_vertices) - table.n_vertices

    @np.errstate(over="ignore", invalid="ignore")  # each thread has its own setting
    def work(batch: NDArray[np.int64]) -> Array:
        alpha = None if node_weights is None else node_weights[rows_of(first_vertex[batch], table.n_vertices[batch])]
        return (_dense_sums if is_dense[batch[0]] else _sparse_sums)(motif, sample, batch, alpha)

    batches = list(_batches(table, is_dense))
    sums = np.empty(len(sample))
    for batch, values in zip(batches, thread_map(work, batches, "Densities"), strict=True):
        sums[batch] = values
    return sums / n**size


def _batches(table: EdgeTable, is_dense: NDArray[np.bool_]) -> Iterator[NDArray[np.int64]]:
    """Group the graphs, in order within each batch: dense ones by size, and sparse ones into disjoint unions."""
    n = table.n_vertices
    groups = np.where(is_dense, n, 0)
    cells = np.where(is_dense, n * n, n + np.diff(table.offsets))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        yield from (members[block] for block in blocks(cells[members], _BATCH_CELLS))


def _dense_sums(
    motif: WeightedMotif, sample: GraphSample, batch: NDArray[np.int64], node_weights: Array | None
) -> Array:
    table = sample.edges
    if len(batch) > 1 and len(table.low) > _BATCH_CELLS:
        from ergmlab.graphs.densities.stacking import stack_matrices

        stack = stack_matrices(batch, table.n_vertices[batch[0]], table.offsets, table.low, table.high, table.weights)
    else:
        stack = _selected(sample, batch).to_numpy()
    n_powers = len({power for _, power in motif.edge_exponents} - {1})
    require_memory(n_powers * stack.nbytes, "raising the weights to these powers", "use fewer different exponents")
    matrices, vectors = _raised(motif, stack, None if node_weights is None else node_weights.reshape(stack.shape[:2]))
    return contract(matrices | {(vertex,): vector for vertex, vector in vectors.items() if vector is not None})


def _sparse_sums(
    motif: WeightedMotif, sample: GraphSample, batch: NDArray[np.int64], node_weights: Array | None
) -> Array:
    from scipy.sparse import csr_array

    from ergmlab.graphs.densities.sparse_contraction import rooted_sums

    table = _selected(sample, batch).edges
    n = int(table.n_vertices.sum())
    first_vertex = np.cumsum(table.n_vertices) - table.n_vertices
    shift = np.repeat(first_vertex.astype(np.int32), np.diff(table.offsets))
    ends = np.array([table.low + shift, table.high + shift])
    if motif.is_clique:  # take each clique once, by rising degree, so that no walk passes through a hub
        low_degree, high_degree = np.bincount(ends.ravel())[ends]
        ends = np.where(low_degree > high_degree, ends[::-1], ends)
    half = csr_array((np.ones(len(shift)) if table.weights is None else table.weights, tuple(ends)), shape=(n, n))
    matrix, orders = (half, math.factorial(len(motif.node_exponents))) if motif.is_clique else (half + half.T, 1)
    return orders * np.add.reduceat(rooted_sums(*_raised(motif, matrix, node_weights), n), first_vertex)


def _selected(sample: GraphSample, batch: NDArray[np.int64]) -> GraphSample:
    return sample if len(batch) == len(sample) else sample[batch]


def _raised(motif: WeightedMotif, matrix: Any, vector: Array | None) -> tuple[dict[Any, Any], dict[int, Any]]:
    """Return the matrix for each edge and the vector for each vertex. Equal exponents give one object."""
    matrices = {power: matrix if power == 1 else matrix**power for power in dict(motif.edge_exponents).values()}
    vectors = {power: None if vector is None else vector**power for power in motif.node_exponents}
    return (
        {pair: matrices[power] for pair, power in motif.edge_exponents},
        {vertex: vectors[power] for vertex, power in enumerate(motif.node_exponents)},
    )


def _require_powers(values: Array, powers: Iterable[float], kind: str, name: str) -> None:
    for power in set(powers):
        if power < 0 and not values.all():
            raise InputError(f"the {kind} exponent {power:g} is negative, so {name} must not hold a zero")
        if not power.is_integer() and (values < 0).any():
            raise InputError(f"the {kind} exponent {power:g} is not whole, so {name} must not be negative")
