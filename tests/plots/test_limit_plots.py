import numpy as np
import pytest
from matplotlib.figure import Figure

from ergmlab.errors import InputError
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.free_energy import free_energy
from ergmlab.limits.phases.diagram import phase_diagram
from ergmlab.measures.continuous import Normal
from ergmlab.models.ergm import ERGM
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
    assert "not proved to be the limit" in drawn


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
