"""``ergmlab limit`` and ``ergmlab phase``."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ergmlab._base.result import Result
from ergmlab._base.typesetting import show
from ergmlab.cli import files, model_options, options, output
from ergmlab.cli.kernels import kernel_options
from ergmlab.errors import ConvergenceError, InputError

if TYPE_CHECKING:
    from ergmlab.limits.phases.transition_distance import TransitionDistance
    from ergmlab.measures.base import Measure
    from ergmlab.models.ergm import ERGM

_Row = dict[str, Any]
_TABLE_POINTS = 9
_PICTURE_POINTS = 500
_BYTES_PER_ROW = 2000
_SMALL_NETWORK = (
    "this is the limit as the network grows with the beta coefficients fixed. At {n:,} vertices, log Z / n^2 differs "
    "from it by a term of order 1/n and a jump is smoothed out: the limit is a poor guide for small or sparse networks"
)


@click.command()
@model_options.takes_model
@kernel_options
@files.picture_option("Draw the objective in this file")
@options.as_json
def limit(
    model: ERGM, digits: int | None, blocks: int | None, flag_vertices: int, picture: Path | None, as_json: bool
) -> None:
    """Give a model's limit, and its distance from a transition.

    \b
    ergmlab limit --term edge=-1 --term triangle=1
    ergmlab limit --term edge=1 --term star2=1/8 --base "Normal(0,1)" --digits 30
    ergmlab limit --statnet edges=-1.67 --statnet triangle=0.155 --n-vertices 16
    """
    from ergmlab.limits.free_energy import free_energy
    from ergmlab.limits.regime import regime

    energy = free_energy(model, digits, blocks=blocks, flag_vertices=flag_vertices or None)
    described = _described(model)
    caution = _SMALL_NETWORK.format(n=model.n_vertices) if model.n_vertices else None
    is_finite = energy.status != "infinite"
    fixed_points = regime(model, digits) if is_finite else None
    if as_json:
        extras = {"regime": fixed_points, "transition_distance": _distance(model, digits), "caution": caution}
        output.print_json(energy.to_dict() | {"model": described} | extras)
    else:
        _print_model(described, caution)
        _print_section(energy)
        _print_section(fixed_points)
        _print_section(_distance(model, digits) if is_finite else None)  # last, as it is the slowest
    if picture:
        from ergmlab.plots.objective import plot_objective

        files.save_picture(picture, lambda ax: plot_objective(model, ax))


def _described(model: ERGM) -> dict[str, Any]:
    from ergmlab._base.arguments import to_fraction
    from ergmlab.limits.scalar.problem import motif_coefficients

    beta = {
        motif.name: float(to_fraction(value, "a coefficient")) for motif, value in motif_coefficients(model).items()
    }
    statnet = model.to_statnet() if model.measure.is_counting and model.n_vertices else None
    return {"beta": beta, "statnet": statnet, "base": model.base, "n_vertices": model.n_vertices}


def _print_model(described: dict[str, Any], caution: str | None) -> None:
    def listed(coefficients: dict[str, float] | None) -> str:
        return ", ".join(f"{name} = {show(value)}" for name, value in (coefficients or {}).items())

    lines = {"beta": listed(described["beta"]), "statnet": listed(described["statnet"])}
    lines |= {"base": described["base"], "caution": caution or ""}
    click.echo("\n".join(["Model", *(f"  {label:<7}  {text}" for label, text in lines.items() if text)]))


def _print_section(result: Result | None) -> None:
    if result is not None:
        click.echo()
        output.print_result(result, as_json=False)


def _distance(model: ERGM, digits: int | None) -> TransitionDistance | None:
    """A distance that is out of reach must not hide the limit."""
    from ergmlab.limits.phases.transition_distance import transition_distance

    try:
        return transition_distance(model, digits)
    except ConvergenceError as error:
        output.print_notes([f"the distance to a transition is unknown: {error}"])
        return None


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
    from ergmlab.limits.phases.diagram import phase_diagram

    law = model_options.parse_base(base)
    axes = {"--beta1": beta1, "--beta2": beta2}
    first, second = (_axis(text, name, _TABLE_POINTS) for name, text in axes.items())
    if curve or as_csv or as_json or not picture:
        rows, caveats = _jump_rows(motif, first, law) if curve else _grid_rows(motif, first, second, law)
        if n_vertices is not None:
            rows = _with_statnet(rows, motif, n_vertices, law)
        (output.print_json if as_json else output.print_csv if as_csv else output.print_table)(rows)
        output.print_notes(caveats)
    if picture:
        from ergmlab.plots.phases import plot_phase_diagram

        across, along = (_axis(text, name, _PICTURE_POINTS) for name, text in axes.items())
        files.save_picture(picture, lambda ax: plot_phase_diagram(phase_diagram(motif, across, along, law), ax))
    _print_critical_points(motif, law)


def _print_critical_points(motif: str, base: Measure | None) -> None:
    from ergmlab.limits.phases.critical_points import scalar_critical_points
    from ergmlab.limits.phases.family import Family

    points = scalar_critical_points(Family.of(motif, base), None)
    output.print_notes(
        f"{point._title().lower()}: beta1 = {show(point.beta1)}, beta2 = {show(point.beta2)}, u = {show(point.u)}"
        for point in points
    )
    output.print_notes(f"in the search for critical points, {caveat}" for caveat in points.caveats)


def _axis(text: str, option: str, count: int) -> list[Any]:
    """Read a list, or a range that has `count` points unless it says otherwise."""
    from ergmlab._base.arguments import to_fraction, to_integer
    from ergmlab._base.resources import require_memory

    parts = text.split(":")
    if len(parts) == 1:
        return [to_fraction(item, option) for item in text.split(",")]
    if len(parts) > 3:
        raise InputError(f"write {option} as LOW:HIGH, LOW:HIGH:COUNT or a list such as 0,1/2,1; got {text!r:.60}")
    low, high = (to_fraction(part, option) for part in parts[:2])
    if len(parts) == 3:
        count = to_integer(parts[2], f"the count in {option}", minimum=2)
    require_memory(_BYTES_PER_ROW * count, f"this {option}", "ask for fewer points")
    return [low + (high - low) * index / (count - 1) for index in range(count)]


def _with_statnet(rows: list[_Row], motif: str, n_vertices: int, base: Measure | None) -> list[_Row]:
    """Add statnet's coefficients. A row with no jump has none, and gets empty cells."""
    from ergmlab.models.ergm import ERGM

    def coefficients(row: _Row) -> _Row:
        if row["beta2"] is None:
            return {}
        model = ERGM({"edge": row["beta1"], motif: row["beta2"]}, n_vertices, base)
        return {f"statnet_{name}": value for name, value in model.to_statnet().items()}

    added = [coefficients(row) for row in rows]
    empty = {name: None for cells in added for name in cells}
    return [row | empty | cells for row, cells in zip(rows, added, strict=True)]


def _grid_rows(motif: str, beta1: list[Any], beta2: list[Any], base: Measure | None) -> tuple[list[_Row], list[str]]:
    """Return a row for each point of the grid, and the caveats."""
    from ergmlab._base.resources import require_memory
    from ergmlab.limits.phases.diagram import phase_diagram

    require_memory(_BYTES_PER_ROW * len(beta1) * len(beta2), "this table", "ask for fewer points")
    grid = phase_diagram(motif, beta1, beta2, base)
    columns = {name: getattr(grid, name).tolist() for name in ("u", "value", "status", "symmetry", "best_value")}
    rows = [
        {"beta1": a, "beta2": b} | {name: column[i][j] for name, column in columns.items()}
        for i, a in enumerate(grid.beta1.tolist())
        for j, b in enumerate(grid.beta2.tolist())
    ]
    for row in rows:
        row["u"] = None if math.isnan(row["u"]) else row["u"]
    if not grid.caveats:  # the constants are the limit throughout
        rows = [{name: cell for name, cell in row.items() if name not in ("symmetry", "best_value")} for row in rows]
    return rows, list(grid.caveats)


def _jump_rows(motif: str, beta1: list[Any], base: Measure | None) -> tuple[list[_Row], list[str]]:
    """Return a row for each jump, or one empty row for a beta1 that has none, and the caveats."""
    from ergmlab._base import progress
    from ergmlab._base.arrays import to_finite_floats
    from ergmlab.limits.phases.transition import transitions

    fields = ("beta1", "beta2", "u_low", "u_high", "value", "status")
    rows: list[_Row] = []
    places: dict[str, list[float]] = {}  # each caveat, and the values of beta1 that it concerns
    with progress.task("Transitions", len(beta1)) as advance:
        for exact, shown in zip(beta1, to_finite_floats(beta1, "--beta1").tolist(), strict=True):
            # A search for kernels costs ten times a jump, so a long list is left to the caveat on the proof's reach.
            found = transitions(motif, exact, base=base, search_kernels=len(beta1) <= 3)
            rows += [{name: getattr(jump, name) for name in fields} for jump in found]
            if not found:
                rows.append(
                    dict.fromkeys(fields) | {"beta1": shown, "status": "none found" if found.caveats else "no jump"}
                )
            for caveat in dict.fromkeys([*found.caveats, *(caveat for jump in found for caveat in jump.caveats)]):
                places.setdefault(caveat, []).append(shown)
            advance(1)
    return rows, [text if len(at) == len(beta1) else f"at beta1 = {show(at)}, {text}" for text, at in places.items()]
