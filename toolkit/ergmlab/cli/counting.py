"""``ergmlab count``."""

from __future__ import annotations

import click

from ergmlab.cli import options, output


@click.command()
@click.argument("paths", nargs=-1, required=True)
@options.motifs("Repeat it for a column each.")
@click.option("--induced", is_flag=True, help="Count only the copies that have no further edge among their vertices.")
@options.reads_graphs
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
def count(
    paths: tuple[str, ...], motifs: tuple[str, ...], induced: bool, read: options.Reader, as_csv: bool, as_json: bool
) -> None:
    """Count a motif's copies in each graph.

    PATHS are files, folders, archives or globs; - is standard input. Copies are unlabelled.

    \b
    ergmlab count graphs/ --motif triangle --motif C4
    """
    from ergmlab.graphs.counting import count as counts
    from ergmlab.graphs.motifs import as_motif
    from ergmlab.inference.testing.observations import counting_notes

    shapes = [as_motif(motif) for motif in motifs]
    graphs = read(paths)
    columns = {"name": graphs.names, "vertices": graphs.n_vertices.tolist()}
    for shape in shapes:
        columns["count" if len(shapes) == 1 else shape.name] = counts.count(shape, graphs, induced=induced).tolist()
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    output.print_notes(counting_notes(graphs))
    if as_json:
        output.print_json(rows)
    elif as_csv:
        output.print_csv(rows)
    else:
        total = {key: sum(cells) for key, cells in columns.items() if key != "name"}
        output.print_table([*rows, {"name": "total", **total}] if len(rows) > 1 else rows)
