import networkx as nx
import pytest
from matplotlib.figure import Figure

import ergmlab as el
from ergmlab.plots.fits import plot_chains, plot_fit


def test_plot_of_fit_shows_what_the_model_misses():
    graphs = [nx.watts_strogatz_graph(n, 6, 0.1, seed=n) for n in (24, 30)]
    ax = plot_fit(el.fit(graphs, ["edge"]), ["triangle"], rng=0, ax=Figure().subplots())
    edges, triangles = ax.collections[0].get_offsets()[:, 0].reshape(2, 2).T
    assert abs(edges).max() < 2
    assert (triangles - edges).min() > 2


def test_only_a_simulated_fit_has_chains():
    fitted = el.fit(nx.house_graph(), ["edge", "triangle"], method="mcmle", rng=0)
    assert len(plot_chains(fitted, Figure().subplots()).lines) == 8
    with pytest.raises(el.InputError, match="no chains"):
        plot_chains(el.fit(nx.house_graph(), ["edge"]))
