"""What the figures draw, against values worked out here from the runs and jobs of the file."""

from pathlib import Path

import farm
import numpy
import pytest
from farm import plots
from farm.__main__ import figures_for
from farm.curve_plots import _mean_curve
from matplotlib import pyplot
from toy_study import SPEC, results_of

T_OF_SIX = 2.570582  # Student's two-sided 95% point with five degrees of freedom, from a table.
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}
OPTION = {"workload.load": [0.5, 0.6], "policy": ["easy", "gpu-aware"], "policy.gpu-aware.patience": ["4h", "30min"]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("sweep"), {**SPEC, "record": {"jobs": "all"}})


@pytest.fixture(scope="module")
def option(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("option"), {**SPEC, "sweep": OPTION})


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def line_of(axes, label):
    return next(line for line in axes.lines if line.get_label() == label)


def texts_of(figure):
    return [text.get_text().replace("\n", " ").strip() for text in figure.texts]


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def seconds_in_unit(labels, words):
    """By the unit that the axis names."""
    label = next(label for label in labels if label.startswith(words + " ("))
    return SECONDS[label.removeprefix(words + " (").rstrip(")").split(",")[0]]


def test_means_and_bands_leave_out_saturation_and_mark_it(results):
    figure = plots.metric_against(results, "slowdown_mean")
    axes = figure.axes[0]
    means = results.runs.query("policy == 'fifo'").groupby("load").slowdown_mean.mean()
    assert list(line_of(axes, "fifo").get_ydata()) == pytest.approx([means[0.5], means[0.6], numpy.nan], nan_ok=True)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(results.compare("slowdown_mean", where={"policy": "fifo"}).mean_high.max())
    assert "saturated" in legend_of(figure)
    assert [0.85] in [list(line.get_xdata()) for line in axes.lines if line.get_marker() == "x"]


def test_a_saturated_cell_is_marked_where_its_figure_is_given(results):
    axes = plots.metric_against(results, "gpu_utilization", where={"policy": "fifo"}).axes[0]
    used = 100 * results.runs.query("policy == 'fifo' and load == 0.85").gpu_utilization.mean()
    cross = next(line for line in axes.lines if line.get_marker() == "x")
    assert list(cross.get_xydata()[0]) == pytest.approx([0.85, used])
    assert "GPU utilisation (%)" in texts_of(axes.figure)


def test_an_option_gets_one_line_and_a_policy_without_it_a_level(option):
    figure = plots.metric_against(option, "wait_p95", x="policy.gpu-aware.patience")
    unit = seconds_in_unit(texts_of(figure), "95th-percentile wait")
    assert legend_of(figure) == ["easy", "gpu-aware"]
    assert [axes.get_title() for axes in figure.axes] == ["load 0.5", "load 0.6"]
    for axes, (_, runs) in zip(figure.axes, option.runs.groupby("load"), strict=True):
        means = runs.groupby("patience").wait_p95.mean() / unit
        assert line_of(axes, "gpu-aware").get_xydata() == pytest.approx(means.reset_index().to_numpy())
        level = runs.query("policy == 'easy'").wait_p95.mean() / unit
        assert list(line_of(axes, "easy").get_ydata()) == pytest.approx([level, level])
    assert [text.get_text() for text in axes.get_xticklabels()] == ["30 min", "4 h"]


def test_a_key_that_is_not_named_splits_lines_or_panels_and_a_fixed_one_is_stated(option):
    figure = plots.metric_against(option, "wait_mean")
    assert legend_of(figure) == ["easy", "gpu-aware, patience 4 h", "gpu-aware, patience 30 min"]
    panels = [axes for axes in plots.wait_cdf(option, along="load").axes if axes.get_visible()]
    titles = [axes.get_title().replace("\n", ", ") for axes in panels]
    assert titles == legend_of(figure)
    assert "load 0.6" in texts_of(plots.wait_cdf(option, where={"load": 0.6}))


def test_a_key_may_share_its_name_with_a_column_of_the_comparison(tmp_path):
    results = results_of(
        tmp_path,
        {
            **SPEC,
            "sources": {"n": SPEC["sources"]["toy"], **SPEC["sources"]},
            "sweep": {"workload.load": [0.5], "workload.mix.n": [1, 2]},
        },
    )
    line = plots.metric_against(results, "gpu_utilization", x="n").axes[0].lines[0]
    means = 100 * results.runs.groupby("n").gpu_utilization.mean()
    assert line.get_xydata() == pytest.approx(means.reset_index().to_numpy())


def test_a_ratio_is_the_geometric_mean_of_the_pairs(results):
    waits = results.runs.query("load == 0.6").pivot(index="replication", columns="policy", values="wait_mean")
    logs = numpy.log(waits.fifo / waits.easy)
    figure = plots.ratios(results, baseline="easy", where={"load": 0.6})
    assert list(line_of(figure.axes[0], "fifo").get_xdata()) == pytest.approx([numpy.exp(logs.mean())])
    interval = numpy.exp(logs.mean() + T_OF_SIX * logs.sem() * numpy.array([-1, 1]))
    assert any(list(line.get_xdata()) == pytest.approx(list(interval)) for line in figure.axes[0].lines)
    assert "mean wait: ratio to easy (log scale)" in texts_of(figure)


def test_a_study_of_one_policy_has_its_ratios_along_the_key_that_compare_picks(tmp_path):
    spec = SPEC | {"failures": {"node_rate": 200}, "checkpoints": {"cost": "5min"}}
    sweep = {"workload.load": [0.4], "checkpoints.interval": ["10min", "20min", "1h", "4h"]}
    results = results_of(tmp_path, spec | {"sweep": sweep})
    [axes] = plots.ratios(results, "goodput").axes
    goodput = results.runs.pivot(index="replication", columns="interval", values="goodput")
    expected = numpy.exp(numpy.log(goodput[3600] / goodput[600]).mean())
    assert list(line_of(axes, "checkpoints interval 1 h").get_xdata()) == pytest.approx([expected])
    with pytest.raises(farm.FarmError, match="no second policy"):
        plots.ratios(results, along="policy")

    figure = plots.over_time(results)
    figure.canvas.draw()
    assert all(axes.title.get_window_extent().width < 1.1 * axes.bbox.width for axes in figure.axes)
    assert any(text.startswith("time since measuring began (") for text in texts_of(figure))


def test_dots_stand_on_their_ticks_beside_a_level(tmp_path):
    sweep = OPTION | {"workload.load": [0.5], "policy.gpu-aware.patience": [None, "4h"]}
    [axes] = plots.metric_against(results_of(tmp_path, SPEC | {"sweep": sweep}), x="patience").axes
    assert list(line_of(axes, "gpu-aware").get_xdata()) == list(axes.get_xticks())


def test_a_ratio_to_a_stand_in_is_not_called_one_to_the_baseline(tmp_path):
    sweep = {"workload.load": [0.5, 0.6], "policy": ["fifo", "easy", "sjf"]}
    results = results_of(tmp_path, {**SPEC, "sweep": sweep, "exclude": [{"policy": "fifo", "workload.load": 0.6}]})
    assert "mean wait: ratio to each panel's baseline (log scale)" in texts_of(plots.ratios(results))


def test_a_heat_map_puts_each_mean_in_its_cell(results):
    figure = plots.heat_map(results, "wait_mean", x="load", y="policy")
    axes, bar = figure.axes
    unit = seconds_in_unit([bar.get_ylabel().replace("\n", " ")], "mean wait")
    loads, policies = ([text.get_text() for text in axis.get_ticklabels()] for axis in (axes.xaxis, axes.yaxis))
    assert len(axes.texts) == 6
    for text in axes.texts:
        x, y = map(int, text.get_position())
        runs = results.runs.query(f"load == {loads[x]} and policy == '{policies[y]}'")
        if runs.saturated.all():
            assert text.get_text() == "saturated"
        else:
            mean, interval, *_ = text.get_text().split("\n")
            assert float(mean) == pytest.approx(runs.wait_mean.mean() / unit, rel=0.005)
            assert interval.startswith("[")


def test_a_trade_off_joins_the_values_of_an_option(option):
    figure = plots.trade_off(option, "wait_mean", "wait_max", where={"load": 0.6})
    units = [seconds_in_unit(texts_of(figure), words) for words in ("mean wait", "longest wait")]
    means = option.runs.query("load == 0.6").groupby("patience")[["wait_mean", "wait_max"]].mean() / units
    assert line_of(figure.axes[0], "gpu-aware").get_xydata() == pytest.approx(means.to_numpy())
    assert figure.axes[0].texts[0].get_text() == "30 min"
    assert figure.axes[0].texts[0].xy == pytest.approx(tuple(means.loc[1800]))


def jobs_of(results, query):
    return results.jobs[results.jobs.run.isin(results.runs.query(query).run)].query("measured == 1")


@pytest.mark.parametrize("quantity", ["jct", "wait", "gpus"])
def test_a_cdf_and_its_band_are_those_of_the_replications(results, quantity):
    jobs = jobs_of(results, "load == 0.6 and policy == 'easy'").eval("jct = end - arrival")
    axes = plots.cdf(results, quantity, where={"load": 0.6, "policy": "easy"}).axes[0]
    points = line_of(axes, "easy").get_xydata()
    band = axes.collections[0].get_paths()[0].vertices
    for x, drawn in points[1 :: 1 + len(points) // 20]:
        shares = 100 * (jobs[quantity] <= x).groupby(jobs.run).mean()
        assert drawn == pytest.approx(shares.mean())
        top = _mean_curve(shares.to_frame())[2].item()
        assert numpy.isclose(band[band[:, 0] == x, 1], top, rtol=1e-5).any()
    assert points[-1, 1] == 100


def test_a_band_is_the_interval_that_compare_gives_a_share(results):
    metrics = ["gpu_utilization", "fragmentation_mean", "blocked_idle", "idle_wrong_model"]
    compared = results.compare(metrics).set_index(["load", "policy", "metric"])[["mean", "mean_low", "mean_high"]]
    for cell, runs in results.runs.groupby(["load", "policy"]):
        drawn = numpy.transpose(_mean_curve(100 * runs[metrics]))
        assert drawn == pytest.approx(100 * compared.loc[[(*cell, metric) for metric in metrics]].to_numpy())


@pytest.mark.parametrize("quantity", ["jct", "slowdown"])
def test_the_mean_of_a_cdf_is_the_metric_of_its_run(tmp_path, quantity):
    results = results_of(tmp_path, {**SPEC, "replications": 1, "sweep": {"workload.load": [0.6]}, "policy": "easy"})
    figure = plots.cdf(results, quantity)
    values, shares = line_of(figure.axes[0], "easy").get_xydata().T
    assert numpy.diff(shares) @ values[1:] / 100 == pytest.approx(results.runs[f"{quantity}_mean"][0])
    assert "load 0.6; one replication" in texts_of(figure)


def test_the_wait_cdf_agrees_with_the_recorded_jobs_and_names_what_it_leaves_out(results):
    jobs = jobs_of(results, "load == 0.6 and policy == 'easy'")
    _, middle, last = plots.wait_cdf(results).axes
    edges, shares = line_of(middle, "easy").get_data()
    assert list(shares) == pytest.approx([100 * (jobs.wait < edge).groupby(jobs.run).mean().mean() for edge in edges])
    assert "fifo" not in [line.get_label() for line in last.lines]
    assert "saturated: fifo" in last.get_xlabel()


def test_the_bars_of_a_histogram_are_the_shares_of_its_time(results):
    runs = results.runs.query("load == 0.6 and policy == 'easy'")
    fifo, easy = plots.histogram(results, where={"load": 0.6}).axes[0].containers
    heights = numpy.array([bar.get_height() for bar in easy])
    assert heights == pytest.approx(100 * results.histogram("fragmentation").loc[runs.index].mean().to_numpy())
    middles = [bar.get_x() + bar.get_width() / 2 for bar in easy]
    assert heights @ middles / 100 == pytest.approx(100 * runs.fragmentation_mean.mean(), abs=middles[0])
    assert easy[0].get_y() + heights.max() < fifo[0].get_y()


@pytest.mark.parametrize(
    "changes",
    [
        {"sweep": OPTION, "replications": 2},
        {"workload": {"mode": "fill", "mix": {"toy": 1}}, "sweep": {"policy": ["best-fit", "spread"]}},
        {"sweep": {"workload.load": [0.01]}, "variants": {"$\\a$": {}, "_b": {"policy": "easy"}}, "replications": 1},
        {"sweep": {"workload.load": [1.5, 2]}, "replications": 2},
    ],
)
def test_every_figure_that_suits_a_file_can_be_drawn(tmp_path, changes):
    results = results_of(tmp_path, {**SPEC, **changes})
    for name, draw in figures_for(results).items():
        figure = draw(results)
        figure.savefig(tmp_path / f"{name}.svg")
        assert figure.axes[0].lines or figure.axes[0].texts or "saturated" in figure.axes[0].get_xlabel()


def test_a_file_of_format_1_can_be_drawn():
    results = farm.load(Path(__file__).parents[2] / "cli/format1/old.h5")
    assert all(draw(results).axes[0].lines for draw in figures_for(results).values())


def test_curves_need_no_program(results, monkeypatch):
    monkeypatch.setenv("FARM_BINARY", "no-such-program")
    assert plots.cdf(farm.load(results.path)).axes[0].get_title() == "load 0.5"


def test_bad_questions_get_a_message(results):
    for draw, message in [
        (lambda: plots.cdf(results, "user"), "choose from: jct, slowdown"),
        (lambda: plots.metric_against(results, x="lode"), "choose from: load, policy"),
        (lambda: plots.metric_against(results, x="load", along="load"), "cannot both"),
        (lambda: plots.heat_map(results, x="load", y="workload.load"), "two keys"),
        (lambda: plots.wait_cdf(results, where={"load": 0.1}), "no finished run"),
        (lambda: plots.allocation(results), "mode: fill"),
    ]:
        with pytest.raises(farm.FarmError, match=message):
            draw()
