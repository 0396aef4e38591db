"""The quick ledger notices a wrong library: each fault below turns an entry that bears on it red."""

import copy
import importlib
import math
import re
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import ergmlab as el
from ergmlab.claims.claim import run_check
from ergmlab.models.finiteness.growth import Growth
from ergmlab_derivations.ledger import catalogue

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Fault:
    """`corrupt` takes the right function, `name` in `owner`, and returns a wrong one. Every entry must notice."""

    name: str
    corrupt: object
    entries: str
    owner: object = el


def result(change, **only):
    """Change what a function returns, in the calls that have the keyword arguments `only`."""

    def corrupt(right):
        def wrong(*args, **options):
            found = right(*args, **options)
            return change(found) if only.items() <= options.items() else found

        return wrong

    return corrupt


def field(name, change, **only):
    def changed(found):
        twin = copy.copy(found)
        object.__setattr__(twin, name, change(getattr(found, name)))
        return twin

    return result(changed, **only)


def times(factor):
    return lambda value: tuple(map(times(factor), value)) if isinstance(value, tuple) else value * factor


def always(value):
    return lambda _: value


def flipped_triangles(**only):
    def corrupt(right):
        def wrong(model, *args, **options):
            if only.items() <= options.items():
                signs = [-1 if motif.name == "triangle" else 1 for motif in model.motifs]
                terms = [
                    (motif, sign * beta) for motif, sign, beta in zip(model.motifs, signs, model.beta, strict=True)
                ]
                model = el.ERGM(terms, model.n_vertices, model.base)
            return right(model, *args, **options)

        return wrong

    return corrupt


def denser(right):
    return lambda model, *args, **options: right(el.ErdosRenyi(model.n_vertices, model.p * 21 / 20), *args, **options)


def first_point_moved(points):
    return [field("beta2", times(1.001))(always(point))(None) for point in points]


def never_infinite(value):
    return 0.0 if value == math.inf else value


TENTH = times(0.1)
FAULTS = {
    "every term is convex": Fault(
        "is_convex", result(always(True)), "weighted:formula-symmetry-breaking maxent:equation-2.20", Growth
    ),
    "every term is concave": Fault("is_concave", result(always(True)), "weighted:formula-symmetry-breaking", Growth),
    "negated Monte Carlo MLE": Fault("fit", field("beta", times(-1), method="mcmle"), "weighted:section-5.2"),
    "exact p-value": Fault("gof_test", field("pvalue", TENTH, method="exact"), "maxent:test-3.1 maxent:test-3.4"),
    "halved p-value": Fault(
        "gof_test", field("pvalue", times(0.5), alternative="two-sided"), "maxent:section-3.1-remark-2"
    ),
    "log-likelihood": Fault("fit", field("loglik", times(1.1), method="mcmle"), "weighted:section-5.2"),
    "Monte Carlo p-value": Fault("gof_test", field("pvalue", TENTH, method="monte-carlo"), "maxent:test-3.1"),
    "chi-square p-value": Fault("gof_test", field("pvalue", TENTH), "maxent:section-5-several-motifs"),
    "exact permutations": Fault("two_sample_test", field("pvalue", TENTH, method="exact"), "maxent:test-3.3"),
    "random permutations": Fault("two_sample_test", field("pvalue", TENTH, method="monte-carlo"), "maxent:test-3.3"),
    "triangle sign": Fault("sample", flipped_triangles(), "maxent:lemma-C.1 maxent:lemma-C.3 weighted:definition-3.2"),
    "triangle sign in chains": Fault("sample", flipped_triangles(method="gibbs"), "maxent:lemma-C.2"),
    "Gaussian Z always finite": Fault(
        "gaussian_two_star_log_partition", result(never_infinite), "weighted:remark-3.16"
    ),
    "log Z always finite": Fault("log_partition", result(never_infinite), "weighted:remark-3.16"),
    "always ruled finite": Fault(
        "finiteness",
        field("status", always("finite")),
        "weighted:remark-3.16 weighted:remark-3.17 weighted:open-problem-5.2",
    ),
    "never ruled finite": Fault("finiteness", field("status", always("undecided")), "weighted:theorem-3.18"),
    "always proved": Fault("scalar_rule", field("status", always("proved")), "weighted:formula-symmetry-breaking"),
    "never proved": Fault("scalar_rule", field("status", always("lower_bound")), "weighted:theorem-3.18"),
    "always constants": Fault("scalar_rule", field("constant_limit", always(True)), "weighted:theorem-3.9"),
    "denser G(n, p)": Fault("simulate", denser, "maxent:lemma-3.3"),
    "counts": Fault("count", result(times(2)), "maxent:appendix-A"),
    "densities": Fault("density", result(times(1.001)), "weighted:remark-3.8 weighted:definition-4.1"),
    "variance of a count": Fault("count_moments", field("variance", times(1.05)), "maxent:lemma-A.1"),
    "cgf": Fault("cgf", result(times(1.001)), "weighted:cgf-poisson", el.Measure),
    "rate": Fault("rate", result(times(1.001)), "weighted:rate-poisson weighted:lemma-6.2", el.Measure),
    "free energy": Fault(
        "free_energy",
        field("value", times(1.01)),
        "maxent:equation-2.18 maxent:equation-2.19 maxent:equation-2.20 weighted:theorem-3.14",
    ),
    "its bounds": Fault("free_energy", field("bounds", times(0.99)), "weighted:formula-symmetry-breaking"),
    "its maximisers": Fault("free_energy", field("maximizers", times(1.001)), "weighted:remark-3.16"),
    "regime": Fault("regime", field("name", always("subcritical")), "maxent:equation-2.13"),
    "transition": Fault("transition", field("beta2", times(1.001)), "weighted:formula-edge-triangle-jump"),
    "no transitions": Fault("transitions", result(always(())), "weighted:open-problem-5.2"),
    "critical point": Fault(
        "critical_points", result(first_point_moved), "weighted:formula-edge-triangle-jump weighted:open-problem-5.2"
    ),
    "first-order term": Fault(
        "first_order_correction", field("value", times(1.001)), "weighted:formula-first-order-correction"
    ),
    "log Z": Fault("log_partition", result(times(1.01)), "maxent:equation-2.19 weighted:section-5.2"),
    "estimate of log Z": Fault("estimate_log_partition", field("value", times(1.01)), "weighted:section-5.2"),
    "MPLE": Fault("fit", field("beta", times(1.001), method="mple"), "weighted:section-5.2-mple"),
    "score test": Fault("score_test", field("statistic", times(1.001)), "maxent:section-2.2"),
    "critical value": Fault("critical_value", field("value", times(1.001)), "maxent:section-3.1-remark-2"),
    "power": Fault("power", field("value", times(1.001)), "maxent:section-3.1-remark-2"),
    "tail": Fault("tail_probability", field("value", times(1.05)), "maxent:theorem-3.2"),
    "multiplier's sign": Fault("multiplier", result(times(-1)), "maxent:equation-2.6-2.8 maxent:lemma-D.1"),
    "multiplier always finite": Fault(
        "multiplier", result(np.nan_to_num), "maxent:lemma-3.3 maxent:section-3.1-remark-1"
    ),
    "vector multiplier": Fault("vector_multiplier", result(times(-1)), "maxent:section-5-several-motifs"),
    "weights": Fault("maxent_weights", result(np.flip), "maxent:equation-2.6-2.8"),
    "dense limit": Fault("dense_multiplier_limit", field("value", times(1.001)), "maxent:theorem-3.7"),
    "tilted moment": Fault("poisson_tilted_moment", result(times(1.1)), "maxent:lemma-3.1 maxent:lemma-3.2"),
    "printed threshold": Fault(
        "printed_test",
        field("threshold", times(1.001)),
        "maxent:test-3.1 maxent:test-3.2 maxent:test-3.3 maxent:test-3.5",
    ),
    "cut norm": Fault("cut_norm", field("bounds", times(1.001)), "weighted:theorem-2.1"),
    "cumulants": Fault("count_cumulant", result(times(2)), "derived:formula-triangle-cumulants"),
    "series": Fault("free_energy_series", result(times(2)), "derived:formula-free-energy-series"),
    "covariances": Fault("fluctuations", field("covariance", times(1.001)), "derived:formula-fluctuations"),
    "no shift": Fault("fluctuations", field("mean_shift", times(0)), "derived:formula-fluctuations"),
    "Poisson bound": Fault("poisson_distance", field("bound", times(0.9)), "derived:formula-stein-chen"),
    "Edgeworth": Fault("critical_value", field("value", times(0.99)), "derived:formula-edgeworth"),
    "maximisers": Fault("free_energy", field("maximizers", times(1.001)), "derived:formula-fixed-point"),
    "convex program": Fault("concave_scalar_value", field("value", times(1.001)), "derived:formula-fixed-point"),
    "primal": Fault("maxent_primal", field("multiplier", times(-1)), "derived:formula-two-point-multiplier"),
    "spinodals": Fault(
        "phase_curves",
        field("spinodals", lambda curves: [field("beta2", times(1.001))(always(curve))(None) for curve in curves]),
        "derived:formula-spinodal",
    ),
    "best kernel": Fault("free_energy", field("value", times(1.001)), "chatterjee-diaconis:extremal-limit"),
    "tail rate": Fault(
        "tail_rate", field("value", times(1.001)), "chatterjee-varadhan:upper-tail lubetzky-zhao:replica-symmetry"
    ),
    "tails never broken": Fault("tail_rate", field("symmetry", always("constant")), "lubetzky-zhao:replica-symmetry"),
    "entropy": Fault("constrained_entropy", field("bounds", times(1.001)), "radin-sadun:entropy-at-half"),
    "least triangles": Fault("triangle_range", result(times(0.999)), "razborov:least-triangle-density"),
    "no certificate": Fault(
        "check_inequality", field("certificate", always(None)), "goodman:triangle-bound sidorenko:bipartite-motifs"
    ),
    "cut distance": Fault("cut_distance", field("bounds", times(0.1)), "weighted:theorem-4.4"),
}
CLAIMS = {claim.id: claim for claim in catalogue.all_claims()}
PAPER_MODULES = re.compile(r"ergmlab_derivations\.ledger\.\w+(?<!catalogue)(?<!evidence)(\.|$)")


@pytest.fixture
def fresh_claims():
    """Import the claims afresh, since their modules remember what the library told them, and drop them afterwards."""

    def forget():
        return {name: sys.modules.pop(name) for name in list(sys.modules) if PAPER_MODULES.match(name)}

    kept = forget()
    yield {claim.id: claim for claim in catalogue.all_claims()}
    forget()
    sys.modules.update(kept)
    for name, module in kept.items():
        package, _, source = name.rpartition(".")
        setattr(importlib.import_module(package), source, module)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_turns_its_entries_red(fault, fresh_claims, monkeypatch):
    monkeypatch.setattr(fault.owner, fault.name, fault.corrupt(getattr(fault.owner, fault.name)))
    for entry in fault.entries.split():
        outcomes = (run_check(check) for check in fresh_claims[entry].checks if not check.heavy)
        failure = next((outcome for outcome in outcomes if not outcome.passed), None)
        assert failure, f"{entry} does not notice"
        assert not failure.detail.startswith("the check"), f"a crash shows nothing: {failure.detail}"


def test_every_call_that_an_entry_names_matters_to_it():
    """Only names with an underscore are looked for, since the others are ordinary words too."""
    covered = {(entry, fault.name) for fault in FAULTS.values() for entry in fault.entries.split()}
    named = set()
    for claim in CLAIMS.values():
        text = " ".join([claim.statement, claim.assumptions, claim.note, *(check.title for check in claim.checks)])
        named |= {(claim.id, name) for name in re.findall(r"\w+_\w+", text) if name in el.__all__}
    assert sorted(named - covered) == []
