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
