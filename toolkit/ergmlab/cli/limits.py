"""``ergmlab limit`` and ``ergmlab phase``."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ergmlab._base.result import show
from ergmlab.cli import files, model_options, options, output
from ergmlab.errors import ConvergenceError, InputError

if TYPE_CHECKING:
    from ergmlab.models.ergm import ERGM

_TABLE_POINTS, _PICTURE_POINTS = 9, 500
_SMALL_NETWORK = (
    "this is the limit as the network grows with the beta coefficients fixed. At {n:,} vertices, log Z / n^2 differs "
    "from it by a term of order 1/n and a jump is smoothed out: the limit is a poor guide for small or sparse networks"
)


@click.command()
@model_options.takes_model
@click.option("--digits", type=int, help="The number of correct significant digits.  [default: a float's]")
@files.picture_option("Draw the objective in this file")
@options.as_json
def limit(model: ERGM, digits: int | None, picture: Path | None, as_json: bool) -> None:
    """Give a model's limit, and its distance from a transition.

    \b
    ergmlab limit --term edge=-1 --term triangle=1
    ergmlab limit --term edge=1 --term star2=1/8 --base "Normal(0,1)" --digits 30
    ergmlab limit --statnet edges=-1.67 --statnet triangle=0.155 --n-vertices 16
    """
    from ergmlab._base.arguments import to_fraction
    from ergmlab.limits.free_energy import free_energy
    from ergmlab.limits.phases.transition_distance import transition_distance
    from ergmlab.limits.regime import regime
    from ergmlab.plots.objective import plot_objective

    energy = free_energy(model, digits)
    try:
        distance = transition_distance(model, digits)
    except ConvergenceError as error:
        distance = None
        output.print_notes([f"the distance to a transition is unknown: {error}"])
    phases = None if energy.status == "infinite" else regime(model, digits)
    beta = {motif.name: float(to_fraction(value, "a coefficient")) for motif, value in model.terms}
    statnet = model.to_statnet() if model.base is None and model.n_vertices else None
    caution = _SMALL_NETWORK.format(n=model.n_vertices) if model.n_vertices else None
    if picture:
        files.save_picture(picture, lambda ax: plot_objective(model, ax))
    if as_json:
        described = {"beta": beta, "statnet": statnet, "base": model.base, "n_vertices": model.n_vertices}
        extras = {"model": described, "regime": phases, "transition_distance": distance, "caution": caution}
        output.print_json(energy.to_dict() | extras)
        return
    lines = {"beta": _listed(beta), "statnet": statnet and _listed(statnet), "base": model.base, "caution": caution}
    click.echo("\n".join(["Model", *(f"  {label:<7}  {text}" for label, text in lines.items() if text)]))
    for result in filter(None, (energy, phases, phases and distance)):
        click.echo()
        output.print_result(result, as_json=False)


@click.command()
@options.motif
@click.option("--beta1", default="-3:1", help="The edge's coefficients: LOW:HIGH, LOW:HIGH:COUNT, or a list 0,1/2,1.")
@click.option("--beta2", default="0:3", help="The motif's coefficients, likewise.")
@model_options.base
@click.option("--n-vertices", type=int, help="Add statnet's coefficients, for a network of this size, to each row.")
@click.option("--curve", is_flag=True, help="List the jump at each --beta1, in place of the grid.")
@files.picture_option("Draw the diagram in this file")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
def phase(
    motif: str,
    beta1: str,
    beta2: str,
    base: str | None,
    n_vertices: int | None,
    curve: bool,
    picture: Path | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Give the phase diagram of edge + one motif.

    \b
    ergmlab phase --motif triangle --plot phases.png
    ergmlab phase --motif triangle --curve --beta1 -1
    ergmlab phase --motif star2 --base "Uniform(0,1)" --beta1 -6:0:61 --beta2 0:6:61 --csv
    """
    from ergmlab.limits.phases.critical_points import critical_points
    from ergmlab.limits.phases.diagram import phase_diagram
    from ergmlab.models.ergm import ERGM
    from ergmlab.plots.phases import plot_phase_diagram

    law, axes = model_options.parse_base(base), {"--beta1": beta1, "--beta2": beta2}
    first, second = (_axis(text, name, _TABLE_POINTS) for name, text in axes.items())
    rows = []
    if curve or as_csv or as_json or not picture:
        rows = _jump_rows(motif, first, law) if curve else _grid_rows(motif, first, second, law)
    for row in rows if n_vertices is not None else ():
        if row["beta2"] is not None:
            counts = ERGM({"edge": row["beta1"], motif: row["beta2"]}, n_vertices, law).to_statnet()
            row |= {f"statnet_{name}": value for name, value in counts.items()}
    rows = [{key: row.get(key) for key in widest} for widest in [max(rows, key=len, default={})] for row in rows]
    if picture:
        across, along = (_axis(text, name, _PICTURE_POINTS) for name, text in axes.items())
        files.save_picture(picture, lambda ax: plot_phase_diagram(phase_diagram(motif, across, along, law), ax))
    points = critical_points(motif, law)
    output.print_notes(
        f"{point._title().lower()}: beta1 = {show(point.beta1)}, beta2 = {show(point.beta2)}, u = {show(point.u)}"
        for point in points
    )
    output.print_notes(f"in the search for critical points, {caveat}" for caveat in points.caveats)
    if rows:
        (output.print_json if as_json else output.print_csv if as_csv else output.print_table)(rows)


def _listed(coefficients: dict[str, float]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in coefficients.items())


def _axis(text: str, option: str, count: int) -> list[Any]:
    from ergmlab._base.arguments import to_fraction, to_integer
    from ergmlab._base.resources import require_memory

    parts = text.split(":")
    if len(parts) == 1:
        return [to_fraction(item, option) for item in text.split(",")]
    if len(parts) > 3:
        raise InputError(f"write {option} as LOW:HIGH, LOW:HIGH:COUNT or a list such as 0,1/2,1; got {text!r:.60}")
    low, high = (to_fraction(part, option) for part in parts[:2])
    count = to_integer(parts[2], f"the count in {option}", minimum=2) if parts[2:] else count
    require_memory(2000 * count, f"this {option}", "ask for fewer points")
    return [low + (high - low) * index / (count - 1) for index in range(count)]


def _grid_rows(motif: str, beta1: list[Any], beta2: list[Any], base: Any) -> list[dict[str, Any]]:
    from ergmlab._base.resources import require_memory
    from ergmlab.limits.phases.diagram import phase_diagram

    require_memory(2000 * len(beta1) * len(beta2), "this table", "ask for fewer points")
    grid = phase_diagram(motif, beta1, beta2, base)
    lines = zip(grid.beta1.tolist(), grid.u.tolist(), grid.value.tolist(), grid.status.tolist(), strict=True)
    return [
        {"beta1": a, "beta2": b, "u": None if math.isnan(u) else u, "value": value, "status": status}
        for a, *line in lines
        for b, u, value, status in zip(grid.beta2.tolist(), *line, strict=True)
    ]


def _jump_rows(motif: str, beta1: list[Any], base: Any) -> list[dict[str, Any]]:
    from ergmlab._base import progress
    from ergmlab.graphs.kernels.step_kernel import to_floats
    from ergmlab.limits.phases.transition import transitions

    fields, rows = ("beta1", "beta2", "u_low", "u_high", "value", "status"), []
    with progress.task("Transitions", len(beta1)) as advance:
        for exact, shown in zip(beta1, to_floats(beta1, "--beta1").tolist(), strict=True):
            found = transitions(motif, exact, base=base)
            jumps = [{name: getattr(jump, name) for name in fields} for jump in found]
            rows += jumps or [
                dict.fromkeys(fields) | {"beta1": shown, "status": "none found" if found.caveats else "no jump"}
            ]
            advance(1)
    return rows
