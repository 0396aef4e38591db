"""No result claims more than the rules prove, and each says where a better kernel takes over."""

import math
import pickle
import signal
from itertools import pairwise

import numpy as np
import pytest

import ergmlab as el
from ergmlab.graphs.motifs import as_motif
from ergmlab.limits.proved_range import status_ranges

SIGNED = el.Uniform(-1, 1)
BASES = [None, SIGNED, el.Uniform(-2, 0), el.Binomial(2, 0.3), el.Poisson(1), el.Normal(1, 2), el.Quartic()]
MOTIFS = ["edge", "star2", "star3", "triangle", "C4", "K4"]


@pytest.mark.parametrize("base", BASES, ids=str)
def test_the_ranges_agree_with_the_rule_at_single_models(base):
    rng = np.random.default_rng(0)
    for _ in range(6):
        names = rng.choice(MOTIFS, 3, replace=False).tolist()
        terms = {name: round(float(rng.normal() * rng.choice([0.02, 0.5])), 3) for name in names}
        ranges = status_ranges(el.ERGM(terms, base=base), as_motif(names[0]))
        assert (ranges[0].low, ranges[-1].high) == (-math.inf, math.inf)
        assert all(a.high == b.low and a.status != b.status for a, b in pairwise(ranges))
        for piece in ranges:
            low, high = max(piece.low, min(piece.high, 0) - 9), min(piece.high, max(piece.low, 0) + 9)
            for share in (1e-6, 0.01, 0.37, 0.99, 1 - 1e-6):
                ruling = el.scalar_rule(el.ERGM(terms | {names[0]: low + share * (high - low)}, base=base))
                status = ruling.status
                # An unproved range claims nothing: it may hold models that diverge, or that a computation proves.
                assert piece.status in (status, "lower_bound"), (terms, piece)
                assert status == piece.status or status == "infinite" or "in ball arithmetic" in ruling.reason


def test_a_proved_model_does_not_speak_for_its_whole_line():
    found = el.transition_distance(el.ERGM({"edge": 1, "triangle": -0.3}))
    (jump,) = found.boundaries
    assert (jump.kind, jump.status) == ("jump between kernels", "lower_bound")
    assert (jump.coefficient, *jump.densities) == pytest.approx((-3.3024513, 0.360396, 0.438746), abs=1e-6)
    assert found.distances == {"edge": math.inf, "triangle": pytest.approx(3.0024513, abs=1e-7)}
    assert found.proved_ranges == {
        "edge": (-math.inf, math.inf),
        "triangle": (pytest.approx(-2.95, abs=0.01), math.inf),
    }
    (line,) = (line for line in repr(found).splitlines() if "no jump" in line)
    assert line.split()[0] == "edge"
    assert "triangle below -2.95" in found.caveats[0]


@pytest.mark.parametrize(
    ("terms", "base"),
    [
        ({"edge": 1, "K4": -0.01}, None),
        ({"edge": 0, "triangle": 0.01}, SIGNED),
        ({"edge": -1, "star3": 0.05, "C4": -0.05}, None),
        ({"edge": 1, "star2": -1, "triangle": 0}, el.Poisson(1)),
        ({"edge": 1, "star2": 0.1, "triangle": 0.1}, el.Uniform(0, 1)),
    ],
)
def test_no_jump_is_claimed_only_along_a_line_that_is_proved(terms, base):
    found = el.transition_distance(el.ERGM(terms, base=base), search_kernels=False)
    assert found.status == "proved"
    assert any("not ruled out" in caveat for caveat in found.caveats)
    for name in terms:
        line = [el.scalar_rule(el.ERGM(terms | {name: beta}, base=base)).status for beta in (-50, -1, 1, 50)]
        assert "lower_bound" not in line or f"{name}: no jump" not in found.summary


def test_every_search_of_a_family_says_where_the_proof_stops():
    searches = [
        el.critical_points("triangle"),
        el.critical_points("triangle", el.Poisson(2)),
        el.triple_points("K4"),
        el.transitions("triangle", beta2=-5, search_kernels=False),
        el.transitions("triangle", beta1=-1, search_kernels=False),
        el.phase_curves("triangle", (-1, 2), (-5, 0), n_points=5),
        el.phase_diagram("triangle", [1], [-5, 1]),
    ]
    for found in searches:
        assert "not ruled out" in found.caveats[-1]
        assert "not ruled out" in repr(found)
    assert "not ruled out" in repr(el.transition("triangle", beta1=-1))
    assert "constant kernels only" in repr(el.regime(el.ERGM({"edge": 1, "triangle": -10})))


def test_what_is_proved_has_no_caveat():
    searches = [
        el.critical_points("C4"),
        el.triple_points("star2"),
        el.transitions("star3", beta1=1),
        el.transitions("triangle", beta2=-0.3),
        el.phase_curves("triangle", (-1, 2), (-0.3, 1), n_points=5),
        el.transition_distance(el.ERGM({"edge": 1, "C4": -7})),
    ]
    assert [found.caveats for found in searches] == [()] * len(searches)


def test_a_line_of_coexistence_is_not_an_empty_answer():
    assert "curve of coexistence" in repr(el.transitions("star2", beta1=0, base=SIGNED))


def test_only_a_proof_excludes_metastable_states():
    assert el.transition_distance(el.ERGM({"edge": 1, "star2": -3})).verdict.endswith("no metastable state")
    mixed = el.transition_distance(el.ERGM({"edge": -1, "star2": -3, "star3": 1}))
    assert (mixed.status, "no metastable state" in mixed.verdict) == ("proved", False)


def test_a_beaten_constant_is_called_beaten():
    model = el.ERGM({"edge": 1, "triangle": -10})
    assert "2 blocks beats every constant" in el.transition_distance(model).verdict
    with pytest.raises(el.InputError, match="2 blocks beats every constant"):
        el.first_order_correction(model)
    multiplier = el.dense_multiplier_limit("triangle", el.ErdosRenyi(50, 0.88), 0.25)
    assert (multiplier.status, "beats every constant" in multiplier.reason) == ("approximation", True)


def test_results_pickle():
    model = el.ERGM({"edge": 1, "triangle": -0.3})
    results = [
        el.free_energy(el.ERGM({"edge": 1, "triangle": -10}), flag_vertices=4),
        el.tail_rate("triangle", 0.1, 0.008),
        el.constrained_entropy({"edge": 0.5, "triangle": 0.1}),
        el.free_energy(model, digits=20),
        el.regime(model),
        el.scalar_rule(model),
        el.first_order_correction(model),
        el.transition_distance(model),
        el.transitions("triangle", beta1=1),
        el.critical_points("triangle"),
        el.triple_points("triangle"),
        el.phase_diagram("triangle", [1], [-5, 1]),
        el.phase_curves("star2", (-3, 0), (0, 2), n_points=5),
        el.dense_multiplier_limit("triangle", el.ErdosRenyi(50, 0.1), 0.5),
        el.multiplier_limit(el.Poisson(2), 1),
    ]
    for result in results:
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_ctrl_c_in_compiled_loops_is_a_keyboard_interrupt():
    el.phase_curves("star2", (-3, 0), (0, 2), n_points=5)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(30):  # only some of them land where compiled code hands back its result
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                el.phase_curves("star2", (-3, 0), (0, 2), n_points=10_000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
