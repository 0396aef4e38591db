from dataclasses import replace

from matplotlib.figure import Figure

import ergmlab as el

LAW = el.Poisson("4/3")


def test_a_study_is_drawn_alone_or_in_a_list():
    study = el.study(LAW, LAW, "triangle", 10, 200, rng=1, test="3.2")
    assert "200 replicates" in el.plot_multipliers(study, Figure().subplots()).lines[0].get_label()
    for studies in (study, [study]):
        points = el.plot_rejection_rates(studies, Figure().subplots()).lines[0]
        assert points.get_xydata().tolist() == [[10, study.rejection_rate]]


def test_the_power_curve_marks_the_sample_size():
    search = el.sample_size(el.Poisson(2), LAW, statistic="mean", alternative="greater")
    assert el.plot_power(search, Figure().subplots()).lines[-1].get_xdata()[0] == search.n_samples


def test_convergence_is_drawn_against_its_limit():
    result = el.convergence(el.ERGM({"edge": "1/5"}), [3, 4], rng=0)
    assert el.plot_convergence(result, Figure().subplots()).lines[-1].get_ydata()[0] == result.limit


def test_studies_at_different_levels_get_their_own_series_and_level():
    studies = [el.study(LAW, LAW, "triangle", n, 100, alpha, rng=1) for n in (5, 9) for alpha in (0.01, 0.1)]
    ax = el.plot_rejection_rates(studies, Figure().subplots())
    lines = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert (lines["nominal level 0.01"], lines["nominal level 0.1"]) == ([0.01] * 2, [0.1] * 2)
    assert lines["level 0.01: exact"] == [study.exact_rate for study in studies[::2]]


def test_names_stay_text():
    study = replace(el.study(LAW, LAW, "triangle", 5, 50, rng=1), test="$^%$", truth="$x^$")
    for plot in (el.plot_rejection_rates, el.plot_multipliers):
        ax = plot(study, Figure().subplots())
        ax.figure.draw_without_rendering()
        assert r"\$" in ax.get_title()
