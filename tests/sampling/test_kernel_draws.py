"""Draws from kernels. The tests are seeded, and allow 5 standard errors: a false alarm in a million for each figure."""

import numpy as np
import pytest
import sympy

import ergmlab as el

X, Y = sympy.symbols("x y")
UNEVEN = el.StepKernel([[0, 0.3, 1], [0.3, 0.9, 0.02], [1, 0.02, 0.5]], [0.2, 0.3, 0.5])


def is_near(values, mean):
    return abs(values.mean() - mean) <= 5 * values.std() / len(values) ** 0.5 + 1e-12


def by_cell(graphs):
    """Yield each cell with the weights that were drawn in it."""
    blocks = np.array([data["block"] for data in graphs.vertex_data])
    low, high = np.triu_indices(blocks.shape[1], 1)
    weights = graphs.to_numpy()[:, low, high]
    for cell in np.ndindex(2 * (blocks.max() + 1,)):
        yield cell, weights[(blocks[:, low] == cell[0]) & (blocks[:, high] == cell[1])]


@pytest.mark.parametrize("kernel", [UNEVEN, el.Kernel((X + Y) / 2, X, Y), el.Kernel(sympy.Min(X, Y), X, Y)], ids=repr)
def test_mean_counts_are_the_densities_of_the_kernel(kernel):
    graphs = el.sample(kernel, 4000, n_vertices=7, rng=0)
    steps = kernel.to_steps() if isinstance(kernel, el.Kernel) else kernel
    for motif, n_copies in {"edge": 21, "star2": 105, "triangle": 35}.items():
        assert is_near(el.count(motif, graphs) / n_copies, el.density(motif, steps))


def test_each_cell_has_its_chance_and_the_edges_are_in_order():
    graphs = el.sample(UNEVEN, 300, n_vertices=20, rng=1)
    assert all(is_near(weights, UNEVEN.values[cell]) for cell, weights in by_cell(graphs))
    table = graphs.edges
    assert (table.low < table.high).all()
    assert (np.diff(400 * table.graph_of_rows() + 20 * table.low + table.high) > 0).all()


@pytest.mark.parametrize(("base", "variance"), [(el.Poisson(1), lambda mean: mean), (el.Normal(), lambda _: 1)])
def test_a_base_is_tilted_to_each_mean(base, variance):
    kernel = el.StepKernel([[0, 2.5], [2.5, 7]])
    for cell, weights in by_cell(el.sample(kernel, 50, n_vertices=20, base=base, rng=2)):
        mean = kernel.values[cell]
        assert is_near(weights, mean)
        assert is_near((weights - mean) ** 2, variance(mean))


def test_a_formula_with_a_base_follows_the_positions():
    graphs = el.sample(el.Kernel(100 * X * Y, X, Y), 1, n_vertices=25, base=el.Normal(), rng=3)
    positions = graphs.vertex_data[0]["position"]
    noise = (graphs.to_numpy()[0] - 100 * np.outer(positions, positions))[np.triu_indices(25, 1)]
    assert is_near(noise**2, 1)


def test_a_small_clique_in_a_large_sparse_graph_costs_only_its_edges():
    graphs = el.sample(el.StepKernel([[1, 0], [0, 1e-6]], [0.001, 0.999]), 1, n_vertices=300_000, rng=4)
    is_member = graphs.vertex_data[0]["block"] == 0
    inside = is_member[graphs.edges.low].sum()
    assert inside == is_member.sum() * (is_member.sum() - 1) // 2
    assert len(graphs.edges.low) - inside == pytest.approx(44_910, abs=5 * 212)


@pytest.mark.parametrize("base", [None, el.Poisson(1)])
@pytest.mark.parametrize("kernel", [el.StepKernel(0), el.Kernel(0, X, Y)])
def test_graphs_without_edges(kernel, base):
    for n in (1, 3):
        assert el.count("edge", el.sample(kernel, 2, n_vertices=n, base=base)).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (UNEVEN, {}, "no size"),
        (UNEVEN, {"n_vertices": 10**7}, "limit"),
        (el.StepKernel(2), {"n_vertices": 5}, "give a base"),
        (el.StepKernel(-1), {"n_vertices": 5, "base": el.Poisson(1)}, "value -1"),
        (el.StepKernel([[X]]), {"n_vertices": 5}, "symbols"),
        (el.Kernel(X + Y, X, Y), {"n_vertices": 2}, "give a base"),
        (el.Kernel(sympy.Symbol("a") * X * Y, X, Y), {"n_vertices": 5}, "holds a"),
        (el.ErdosRenyi(5, 0.5), {"n_vertices": 5}, "for a kernel"),
    ],
)
def test_refusals_give_the_reason(model, options, reason):
    with pytest.raises(el.ErgmlabError, match=reason):
        el.sample(model, 1, **options)
