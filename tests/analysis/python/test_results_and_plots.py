import fcntl
import json

import farm
import h5py
import numpy
import pytest
from farm import plots
from farm.__main__ import figures_for
from farm.program import ask
from matplotlib import pyplot

SPEC = {
    "replications": 6,
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"toy": {"gpus": {"0.5": 0.2, "1": 0.4, "4": 0.25, "8": 0.15}, "duration": {"exponential": "1h"}}},
    "workload": {"jobs": 500, "mix": {"toy": 1}},
    "sweep": {"workload.load": [0.5, 0.6, 0.85], "policy": ["fifo", "easy"]},
    "record": {"jobs": "first"},
}


def results_of(folder, spec):
    (folder / "spec.json").write_text(json.dumps(spec))
    ask("run", str(folder / "spec.json"), "-o", str(folder / "out.h5"))
    return farm.load(folder / "out.h5")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("sweep"), SPEC)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def line_of(axes, label):
    return next(line for line in axes.lines if line.get_label() == label)


def test_one_call_gives_every_table(results):
    assert results.keys == ["load", "policy"]
    assert list(results.runs.policy.unique()) == ["fifo", "easy"]
    measured = results.jobs.query("measured == 1").groupby("run").wait.mean()
    assert list(measured) == pytest.approx(list(results.runs.wait_mean[measured.index]))
    assert list(results.histogram("wait").sum(axis="columns")) == list(results.runs.jobs)
    assert results.series("queue_length").shape == (36, 100)
    assert results.quantity("wait_mean").units == "s"


def test_means_and_bands_are_those_of_compare_and_leave_out_saturation(results):
    axes = plots.metric_against(results, "slowdown_mean").axes[0]
    means = results.runs.query("policy == 'fifo'").groupby("load").slowdown_mean.mean()
    assert list(line_of(axes, "fifo").get_ydata()) == pytest.approx([means[0.5], means[0.6], numpy.nan], nan_ok=True)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(results.compare("slowdown_mean", where={"policy": "fifo"}).mean_high.max())


def test_ratios_are_drawn_where_compare_puts_them(results):
    row = results.compare(baseline="easy", where={"load": 0.6}).iloc[0]
    axes = plots.ratios(results, baseline="easy", where={"load": 0.6}).axes[0]
    assert list(line_of(axes, "fifo").get_xdata()) == [row.ratio]
    assert any(list(line.get_xdata()) == [row.ci_low, row.ci_high] for line in axes.lines)


def test_the_wait_cdf_agrees_with_the_recorded_jobs(tmp_path):
    results = results_of(tmp_path, {**SPEC, "replications": 1, "sweep": {"workload.load": [0.6]}, "policy": "easy"})
    waits = results.jobs.query("measured == 1").wait
    edges, shares = line_of(plots.wait_cdf(results).axes[0], "easy").get_data()
    assert list(shares) == pytest.approx([100 * (waits < edge).mean() for edge in edges])


@pytest.mark.parametrize(
    "changes",
    [
        {"sweep": {"workload.load": [0.5, 0.85], "policy": ["fifo", "easy"]}},
        {"workload": {"mode": "fill", "mix": {"toy": 1}}, "sweep": {"policy": ["best-fit", "spread"]}},
        {"sweep": {"workload.load": [0.01]}, "variants": {"$\\a$": {}, "_b": {"policy": "easy"}}, "replications": 1},
    ],
)
def test_every_figure_that_suits_a_file_can_be_drawn(tmp_path, changes):
    results = results_of(tmp_path, {**SPEC, **changes})
    for name, draw in figures_for(results).items():
        figure = draw(results)
        figure.savefig(tmp_path / f"{name}.svg")
        assert figure.axes[0].lines


def test_bad_files_and_questions_get_a_message(results, tmp_path):
    (tmp_path / "cut.h5").write_bytes(results.path.read_bytes()[:5000])
    h5py.File(tmp_path / "foreign.h5", "w").close()
    for name, message in [("missing.h5", "no file"), ("cut.h5", "damaged"), ("foreign.h5", "not a results file")]:
        with pytest.raises(farm.FarmError, match=message):
            farm.load(tmp_path / name)
    with pytest.raises(farm.FarmError, match='did you mean "wait_mean"'):
        results.compare("wait_mena")
    with pytest.raises(farm.FarmError, match="no finished run"):
        plots.wait_cdf(results, where={"load": 0.1})
    with pytest.raises(farm.FarmError, match="mode: fill"):
        plots.allocation(results)


def test_selecting_an_option_keeps_the_policies_that_lack_it(tmp_path):
    sweep = {"workload.load": [0.5], "policy": ["fifo", "fgd"], "policy.fgd.popularity": [0.5, 0.9]}
    results = results_of(tmp_path, {**SPEC, "replications": 1, "sweep": sweep})
    assert list(results.select({"popularity": 0.9}).policy) == ["fifo", "fgd"]
    with pytest.raises(farm.FarmError):
        results.select({"popularity": 0.7})


def test_a_file_opens_where_a_lock_is_refused(results):
    with results.path.open("r+b") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert len(farm.load(results.path).runs) == 36


def test_damage_to_any_group_is_named(results, tmp_path):
    content = results.path.read_bytes()
    for name in [b"wait_mean", b"queue_length", b"histograms"]:
        (tmp_path / "bad.h5").write_bytes(content.replace(name, name.upper()))
        with pytest.raises(farm.FarmError, match="is damaged"):
            farm.load(tmp_path / "bad.h5")


def test_a_very_wide_column_is_read_from_its_copy(tmp_path):
    ids = ["é" * 1000, *(f"job{index}" for index in range(20_000))]
    rows = "".join(f"{name},{at},1,1\n" for at, name in enumerate(ids))
    (tmp_path / "jobs.csv").write_text("id,arrival,duration,gpus\n" + rows)
    spec = {"replications": 1, "cluster": SPEC["cluster"], "workload": {"trace": "jobs.csv"}, "record": SPEC["record"]}
    assert list(results_of(tmp_path, spec).jobs.id) == ids
