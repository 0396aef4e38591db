"""The notebooks assert the numbers that they quote, so running them tests their prose."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def assert_clean_outputs(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"] == []


def test_notebooks_are_found():
    assert NOTEBOOKS


@each_notebook
def test_runs_in_an_empty_folder(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    assert_clean_outputs(NotebookClient(notebook, timeout=300).execute(cwd=tmp_path))
    assert list(tmp_path.iterdir()) == []


@each_notebook
def test_is_saved_as_a_finished_page(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert notebook.cells[0].source.startswith("# ")
    assert_clean_outputs(notebook)
