import pytest

import ergmlab as el
from ergmlab.errors import InputError


@pytest.mark.parametrize("name", ["multipliers", "rejection_rates", "power", "convergence", "phase_diagram", "fit"])
@pytest.mark.parametrize("wrong", [0.5, [0.5]])
def test_a_plot_refuses_what_is_not_its_result(name, wrong):
    with pytest.raises(InputError, match="this plots the result of"):
        getattr(el, f"plot_{name}")(wrong)
