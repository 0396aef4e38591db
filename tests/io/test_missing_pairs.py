"""Pairs that were not observed."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import ergmlab as el
from ergmlab.errors import InputError

MATRIX = np.array([[0, 1, np.nan, 0], [1, 0, 1, np.nan], [np.nan, 1, 0, 1], [0, np.nan, 1, 0]])


def read(given, **options):
    return el.read_graphs(io.StringIO(given) if isinstance(given, str) else given, **options)


@pytest.mark.parametrize(
    "given",
    [
        MATRIX,
        nx.from_numpy_array(MATRIX),
        pd.DataFrame(MATRIX).to_csv(),
        pd.DataFrame(MATRIX).to_csv(index=False, header=False, na_rep="NA"),
        "from,to,weight\na,b,1\nc,a,NA\nb,c,1\nb,d,\nc,d,1\n",
        [(0, 1, 1), (0, 2, None), (1, 2, 1), (3, 1, np.nan), (2, 3, 1)],
    ],
)
def test_they_are_kept_only_on_request(given):
    with pytest.raises(InputError, match="--missing keep"):
        read(given)
    sample = read(given, missing="keep")
    assert (sample.missing_pairs[0].tolist(), sample.is_weighted) == ([[0, 2], [1, 3]], False)
    np.testing.assert_array_equal(sample.to_numpy()[0], MATRIX)


def test_they_follow_their_graphs_and_are_never_counted_as_no_edge():
    stack = read(np.array([np.ones((4, 4)), MATRIX, np.zeros((4, 4))]), missing="keep")
    joined = el.GraphSample([nx.path_graph(3), stack[::-1], stack[1]])
    assert list(map(len, joined.missing_pairs)) == [0, 0, 2, 0, 2]
    assert not joined[:2].has_missing_pairs
    for use in (lambda: el.count("edge", joined), joined.to_networkx):
        with pytest.raises(InputError, match="not observed"):
            use()
    assert list(el.count("edge", joined.filled())) == [2, 0, 3, 6, 3]


def test_one_half_of_a_matrix_may_have_them():
    half = np.where(np.tri(4), np.nan, MATRIX)
    np.testing.assert_array_equal(read(half, missing="keep", symmetrize="upper").to_numpy()[0], MATRIX)


@pytest.mark.parametrize(
    "given",
    [
        np.triu(MATRIX) + np.tril(np.nan_to_num(MATRIX)),
        "from,to,weight\na,b,1\nb,a,NA\n",
        "from,to,weight\na,b,1\nb,c,about 2\n",
        "from,to,weight\na,b,1\nb,c,inf\n",
        "0 1 x 0\n1 0 1 0\nx 1 0 0\n0 0 0 0\n",
        nx.Graph([(0, 1, {"weight": 2}), (1, 2)]),
    ],
)
def test_a_conflict_or_an_unreadable_weight_is_still_an_error(given):
    with pytest.raises(InputError, match="missing"):
        read(given, missing="keep")
