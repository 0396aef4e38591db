import numpy as np
import pytest
from matplotlib.figure import Figure

from ergmlab.errors import InputError
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.free_energy import free_energy
from ergmlab.limits.phases.diagram import PhaseDiagram, phase_diagram
from ergmlab.measures.continuous import Normal, Uniform
from ergmlab.models.ergm import ERGM
from ergmlab.plots.constrained import plot_feasible_region, plot_tail_region
from ergmlab.plots.kernels import plot_kernel
from ergmlab.plots.objective import plot_objective
from ergmlab.plots.phases import plot_phase_diagram


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_the_edge_triangle_diagram_marks_the_jump(ax):
    assert plot_phase_diagram(phase_diagram("triangle", np.linspace(1, -2, 30), np.linspace(-1, 2, 30)), ax) is ax
    drawn = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    beta1, beta2 = drawn["first-order transition"].get_data()
    assert np.interp(1.05849920952, beta2, beta1) == pytest.approx(-1, abs=1e-5)
    assert drawn["critical point"].get_offsets().tolist() == [pytest.approx([np.log(2) / 2 - 3 / 4, 9 / 16])]
    assert "symmetry unknown" not in drawn


def test_a_divergent_region_is_marked_even_if_it_is_everything(ax):
    plot_phase_diagram(phase_diagram("star2", [0, 1], [1, 2], Normal()), ax)
    assert ax.get_legend_handles_labels()[1] == ["divergent: no finite limit"]
    with pytest.raises(InputError, match="at least two"):
        plot_phase_diagram(phase_diagram("star2", [0], [1, 2]), ax)


@pytest.mark.parametrize("base", [None, Normal()])
def test_the_objective_peaks_at_the_free_energy(ax, base):
    model = ERGM({"edge": -1, "star2": 0.2}, base=base)
    assert plot_objective(model, ax).lines[0].get_ydata().max() == pytest.approx(free_energy(model).value, abs=1e-4)


def test_a_kernel_is_drawn_to_scale(ax):
    mesh = plot_kernel(StepKernel([[0, 1], [1, 0.5]], [0.25, 0.75]), ax).collections[0]
    assert mesh.get_coordinates()[0, :, 0].tolist() == [0, 0.25, 1]
    assert mesh.get_array().tolist() == [[0, 1], [1, 0.5]]


def test_a_constant_that_is_not_proved_is_not_coloured(ax):
    beta1, beta2 = np.linspace(0, 2, 3), np.linspace(-12, 1, 14)
    diagram = phase_diagram("triangle", beta1, beta2)
    densities, *_ = plot_phase_diagram(diagram, ax).collections
    assert ((beta2 > np.array([[-5.27], [-2.95], [-2.68]])) == ~densities.get_array().mask.T).all()
    assert {"symmetry broken: 2 blocks", "symmetry unknown"} <= set(ax.get_legend_handles_labels()[1])
    assert ((diagram.symmetry == "broken") == (beta2 < np.array([[-11.3679913], [-3.3024513], [-2.6884185]]))).all()


def test_a_jump_that_is_not_proved_is_not_drawn_as_a_transition(ax, monkeypatch):
    # The search is slow, and tested above.
    monkeypatch.setattr(PhaseDiagram, "n_blocks", property(lambda self: np.ones(self.u.shape, dtype=int)))
    plot_phase_diagram(phase_diagram("triangle", [-1, -0.99], [1, 5], Uniform(-1, 1)), ax)
    labels = ax.get_legend_handles_labels()[1]
    assert ("jump among constants only" in labels, "first-order transition" in labels) == (True, False)


def test_the_objective_shows_the_kernel_that_beats_it(ax):
    plot_objective(ERGM({"edge": 1, "triangle": -10}), ax)
    assert ax.get_legend_handles_labels()[1] == ["best constant", "a kernel of 2 blocks"]
    assert ax.lines[1].get_ydata()[0] == pytest.approx(0.531732, abs=1e-6)


def test_the_tail_region_has_the_outline_of_lubetzky_and_zhao(ax):
    p, r = plot_tail_region("triangle", ax).collections[0].get_paths()[0].vertices.T
    inner = (p > 0) & (r != 0.5)
    assert p[inner] == pytest.approx(1 / (1 + (1 / r[inner] - 1) ** (1 / (1 - 2 * r[inner]))))


def test_the_feasible_region_holds_what_kernels_have(ax):
    outline = plot_feasible_region(ax).patches[0].get_path()
    assert outline.contains_points([(0.45, 0.001), (0.6, 0.145), (0.6, 0.46)]).all()
    assert not outline.contains_points([(0.6, 0.135), (0.6, 0.47)]).any()
