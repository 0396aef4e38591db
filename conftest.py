"""Examples in docstrings run as a reader would paste them: after ``import ergmlab as el``."""

import pytest

import ergmlab


@pytest.fixture(autouse=True)
def _examples_know_el(doctest_namespace):
    doctest_namespace["el"] = ergmlab
