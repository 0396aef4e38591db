"""Work that would take minutes or hours ends on Ctrl-C, and leaves no thread running."""

import signal
import threading

import numpy as np
import pytest

import ergmlab as el
from ergmlab.models.spaces import SampleSpace
from ergmlab.sampling import batches, tilts
from ergmlab.sampling.steps import dynamics_for, run_chains
from ergmlab.terms.vertices import Vertices


def chains(model, n):
    dynamics = dynamics_for(model.statistics, Vertices(n), model.measure)
    states = dynamics.states(np.tile(1 - np.eye(n), (2, 1, 1)))
    run_chains(dynamics, np.array(model.beta, float), states, 1, np.random.default_rng(0))


def sparse_chains(model, n):
    space = SampleSpace.around(el.GraphSample(1 - np.eye(n)))
    dynamics = dynamics_for(model.statistics, Vertices(n), space=space)
    states = dynamics.states(np.tile(1 - np.eye(n), (2, 1, 1)))
    run_chains(dynamics, np.array(model.beta, float), states, 1, np.random.default_rng(0))


def conditionals(model, n):
    dynamics_for(model.statistics, Vertices(n), model.measure).conditionals(1 - np.eye(n))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs a signal that wakes a waiting thread")
@pytest.mark.parametrize(
    ("work", "model", "n"),
    [
        *((work, el.ERGM({"edge": 3, "P8": 0.1}), 50) for work in (chains, conditionals)),
        (sparse_chains, el.ERGM({"edge": 3, "P8": 0.1}), 20),
        *((work, el.ERGM({"C7": 0.1}, base=el.Uniform(0, 1)), 40) for work in (chains, conditionals)),
    ],
)
def test_ctrl_c_ends_a_search_around_one_pair(work, model, n):
    work(model, 8)  # compiles the kernels
    before = set(threading.enumerate())
    timer = threading.Timer(0.05, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        work(model, n)
    timer.join()
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("terms", [{"edge": 0.2}, {"edge": 0.2, "star2": -0.5}], ids=str)
def test_a_large_draw_made_in_blocks_is_the_same_draw(terms, monkeypatch):
    model = el.ERGM(terms, 30, el.Normal())
    whole = el.sample(model, 1, rng=0).to_numpy()
    monkeypatch.setattr(batches, "_BLOCK_ENTRIES", 200)
    monkeypatch.setattr(tilts, "_BLOCK", 100)
    np.testing.assert_array_equal(el.sample(model, 1, rng=0).to_numpy(), whole)
