"""What results and models show in a notebook."""

import re

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure

import ergmlab as el
from ergmlab._base.typesetting import html_table
from ergmlab.plots.canvas import literal

n, p = sympy.symbols("n p")


def cells(shown):
    return [re.findall(r"<t[hd].*?>(.*?)</t[hd]>", row) for row in re.findall("<tr>(.*?)</tr>", shown._repr_html_())]


def test_formulas_are_typeset_and_numbers_are_not():
    assert cells(el.count_moments("edge", 2, p))[0] == ["mean", r"$\displaystyle p$"]
    assert cells(el.count_moments("edge", 2, "1/3"))[0] == ["mean", "1/3"]


def test_text_is_escaped():
    assert ["valid if", r"$\displaystyle p &lt; 1$"] in cells(el.gaussian_two_star_moments(2, 0, p / 2))


@pytest.mark.parametrize(
    ("model", "part"),
    [
        (el.ERGM({"edge": -np.pi, "C4": "-1/2"}), r"[-3.14159\, t(\text{edge}) - \frac{1}{2}\, t(\text{C4})"),
        (el.ERGM({"edge": n + p}), r"\left(n + p\right)\, t(\text{edge})"),
        (el.ERGM({}), r"[0\right]"),
        (el.ErdosRenyi(9, 1 / np.pi), "G(9, 0.31831)"),
    ],
)
def test_models_show_readable_coefficients(model, part):
    assert part in model._repr_latex_()


def test_a_kernel_is_a_table_of_bounded_size():
    assert cells(el.StepKernel([[0, 2], [2, 1]], [0.25, 0.75]))[1:] == [["0.25", "0", "2"], ["0.75", "2", "1"]]
    large = el.StepKernel(np.ones((50, 50)))
    assert len(cells(large)) == 9
    assert "8 of 50" in large._repr_html_()


def test_coefficients_have_a_cell_for_each_figure():
    fitted = el.fit(np.ones((4, 4)) - np.eye(4)[::-1] - np.eye(4), ["edge"])
    heading, row = cells(fitted.statnet)
    assert (heading[1], row[:2]) == ("estimate", ["edges", f"{np.log(4 / 2):.6f}"])
    assert row in cells(fitted)


def test_a_discrete_law_is_a_table_of_bounded_size():
    assert cells(el.Discrete([0, 3], [1 - p, p]))[1:] == [["$0$", "$1 - p$"], ["$3$", "$p$"]]
    rows = cells(el.count_law("edge", el.ErdosRenyi(8, "1/2")))
    assert (len(rows), rows[-2:]) == (14, [["...", "..."], ["$28$", r"$3.72529 \cdot 10^{-9}$"]])


def test_a_name_never_reaches_mathjax():
    assert "a<span>$</span>b<span>$</span> <span>\\</span>(&lt;" in html_table("title", [("name", r"a$b$ \(<")])


@pytest.mark.parametrize("name", ["a$^$b", "50% of $x", r"$\nonsense$", "_hidden"])
def test_a_name_is_drawn_as_it_is(name):
    ax = Figure().subplots()
    ax.plot([0, 1], label=literal(name))
    (text,) = ax.legend().get_texts()
    ax.figure.draw_without_rendering()
    assert text.get_text().replace(r"\$", "$").endswith(name)
