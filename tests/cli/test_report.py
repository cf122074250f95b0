"""The page of farm report, used as a reader would and checked against the results file."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import h5py
import numpy
import pandas
import pytest
from browser import amounts, chromium, page  # noqa: F401
from conftest import ROOT
from sweeps import small_sweep

# ruff: noqa: F811

NASTY = "</script><img src=x onerror=alert(1)>&amp;{b|x}$&'é/%"

# Uses each control of a view once, as the view then stands, and gives how many there were.
USE_EVERY_CONTROL = """
const done = arguments[0];
const controls = () => [...document.querySelectorAll("main :is(button, select, input, summary)")].filter(
  one => !one.matches(".saves *, td .link") );
const frame = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
(async () => {
  const count = controls().length;
  for (let place = 0; place < count && place < controls().length; place++) {
    const control = controls()[place];
    if (control.matches("select")) control.selectedIndex = (control.selectedIndex + 1) % control.length;
    else if (control.matches("input")) control.value = control.max ? Math.floor(control.max / 3) : "50";
    else control.click();
    for (const name of ["input", "change"]) control.dispatchEvent(new Event(name));
    await frame();
  }
  document.querySelector("td .link")?.click();
  done(count);
})();
"""

# All that a reader can see of a view: its texts, those of its charts, and the state of each control.
WHAT_IS_SHOWN = """return [document.documentElement.dataset.theme, document.querySelector("main").textContent,
  [...document.querySelectorAll("main :is(select, button, th, details)")].map(
    one => [one.value, one.open, one.getAttribute("aria-pressed"), one.getAttribute("aria-sort")])]"""

SCROLLS_SIDEWAYS = """return [...document.querySelectorAll("html, nav, .scroll")]
  .filter(one => one.scrollWidth > one.clientWidth).map(one => one.textContent.slice(0, 40))"""


def chart_texts(page, title):
    return page.texts(f'figure[aria-label="{title}"] .plot text')


def views(page):
    return page.script("return [...document.querySelectorAll('.tabs a')].map(tab => tab.hash.slice(1).split('?')[0])")


def read_every_view(page):
    """The text of each."""
    texts = {}
    more = ["dashboard/pools", "dashboard/pending", "dashboard/capacity"] * ("dashboard" in views(page))
    for view in views(page) + more:
        page.go(view)
        texts[view] = page.texts("main")[0]
        assert texts[view] and not re.search(r"NaN|undefined|Infinity|∞|\[object", texts[view]), view
    return texts


def test_findings_and_the_table_agree_with_the_results_file(farm, page):
    results = farm.run(small_sweep(replications=12, jobs=1000) | {"seed": 7}, "--set", "workload.load=[0.4, 0.6]")
    compared = pandas.read_csv(io.StringIO(farm("compare", results, "--format", "csv").stdout))
    easy = compared[compared.policy == "easy"]
    assert list(easy.verdict) == ["better", "better"]

    page.open(results)
    assert page.texts("h2") == ["easy has the lowest mean wait in both scenarios"]
    gains = re.search(
        r"Better than fifo in both scenarios: mean wait is ([\d.]+)% to ([\d.]+)% lower", page.texts("main")[0]
    )
    assert [float(gain) for gain in gains.groups()] == pytest.approx(sorted(100 - 100 * easy.ratio), abs=0.06)
    assert page.texts("dd")[1] == "7"
    assert (farm.folder / "spec.yaml").read_text() in page.texts("pre")

    page.go("compare")
    rows = page.rows("Every cell")
    for row, (_, expected) in zip([row for row in rows if row[1] == "easy"], easy.iterrows(), strict=True):
        assert amounts(row[4]) == pytest.approx([expected.ratio, expected.ci_low, expected.ci_high], rel=0.01)
    for metric in ["wait_mean", "wait_p99", "stranded_mean"]:
        page.set("Metric", metric)
        means = farm.table(results).groupby(["load", "policy"])[metric].mean()
        shown = {(float(row[0]), row[1]): amounts(row[3])[0] for row in page.rows("Every cell")}
        assert shown == pytest.approx(means.to_dict(), rel=0.006)

    for order in [sorted, lambda values: sorted(values, reverse=True)]:
        page.click('th [data-control="stranded capacity"]')
        assert [amounts(row[3])[0] for row in page.rows("Every cell")] == order(shown.values())

    page.go("fragmentation")
    for policy, whole, cause in page.rows("Why capacity is stranded"):
        assert amounts(whole) == amounts(cause) == [shown[0.6, policy]]
    assert "Stranded capacity by cause: easy" in page.texts("h3")


def test_a_load_at_which_nobody_waits_does_not_hide_the_winners(farm, page):
    spec = small_sweep(replications=8) | {
        "sweep": {"workload.load": [0.01, 0.6], "policy": ["fifo", "easy", "fifo+easy+first-fit"]}
    }
    page.open(farm.run(spec))
    assert page.texts("h2") == ["easy or fifo+easy+first-fit has the lowest mean wait at load 0.6"]


def test_nothing_is_said_against_a_baseline_that_did_not_run(farm, page):
    spec = small_sweep(replications=8) | {"exclude": [{"policy": "fifo", "workload.load": 0.7}]}
    page.open(farm.run(spec, "--set", "policy=[fifo, easy, fifo+easy+first-fit]"))
    assert "Not every policy ran in every scenario" in page.texts(".lead p")[0]
    told = page.texts(".verdicts")[0]
    assert "easy at load 0.7" in told and "fifo at load 0.5" in told and not re.search("fifo at load 0.7|both", told)
    assert "There is none where fifo did not run" in page.texts("main")[0]
    page.go("compare")
    assert ["against easy" in row[4] for row in page.rows("Every cell")] == [False] * 4 + [True]


def test_findings_name_those_that_tie_their_gain_and_their_price(farm, page):
    sweep = {"workload.load": [0.6], "policy": ["easy", "sjf+skip", "sjf+skip+first-fit"]}
    one_node = {"nodes": [{"gpus": 16}]}
    spec = farm.write("spec.yaml", small_sweep(replications=30, jobs=1000) | {"sweep": sweep, "cluster": one_node})
    summary = " ".join(farm("run", spec, "-o", "out.h5").stdout.split())
    runs = farm.table(farm.folder / "out.h5").set_index(["policy", "replication"])[["wait_mean", "wait_max"]]
    ratios = numpy.exp(numpy.log(runs.loc["sjf+skip"] / runs.loc["easy"]).mean())

    page.open("out.h5")
    [headline], [detail] = page.texts("h2"), page.texts(".lead p")
    assert headline == "sjf+skip or sjf+skip+first-fit has the lowest mean wait"
    assert f"{headline}. {detail}" in summary and "sjf+skip and sjf+skip+first-fit tie for best." in detail
    told = re.search(r"sjf\+skip is better than easy by (\S+%) \((.+?) against (.+?)\), but worse on (.+?x\))", detail)
    expected = [1 - ratios.wait_mean, runs.loc["sjf+skip"].wait_mean.mean(), runs.loc["easy"].wait_mean.mean()]
    assert [amounts(text)[0] for text in told.groups()[:3]] == pytest.approx(expected, rel=0.006)
    assert told[4] == f"longest wait ({ratios.wait_max:.1f}x)"
    assert "Longest wait: ratio to easy" in page.texts("h3")

    page.click('[aria-label="By other metrics"] a')
    assert page.script("return scrollY") == 0
    page.reload()
    assert page.texts(".summary b") == ["easy has the lowest longest wait. "]
    assert page.texts("h3")[0] == "Longest wait"


def test_no_winner_is_named_where_its_verdict_is_open(farm, page):
    results = farm.run(ROOT / "configs/topology.yaml", "--set=replications=3")
    compared = pandas.read_csv(io.StringIO(farm("compare", results, "--format", "csv").stdout))
    assert list(compared.verdict) == ["baseline", "better", "baseline", "undecided"]
    assert list(compared.could_be_best) == [False, True, True, True]
    page.open(results)
    assert page.texts("h2") == ["easy+compact has the lowest mean completion time at across_groups 1.15"]
    assert "easy and easy+compact tie for best at across_groups 1.9." in page.texts(".lead p")[0]
    assert "Not clearly different from easy at across_groups 1.9." in page.texts(".verdicts")[0]


def failing(**sweep):
    spec = small_sweep(replications=6) | {"failures": {"node_rate": 200}, "checkpoints": {"cost": "5min"}}
    return spec | {"workload": spec["workload"] | {"load": 0.5}, "sweep": sweep}


def test_a_swept_duration_has_its_unit_and_a_winner(farm, page):
    results = farm.run(failing(**{"checkpoints.interval": ["10min", "30min", "4h"]}))
    goodput = farm.table(results).groupby("interval").goodput.mean()
    assert goodput.idxmax() == 4 * 3600
    page.open(results)
    assert page.texts("h2") == ["interval 4h has the highest goodput of those that keep up"]  # 10min is saturated.
    assert page.texts(".verdicts .label") == ["10min", "30min", "4h"]
    page.go("failures")
    name, baseline, best, *_ = page.rows("The amounts")[0]
    assert [float(baseline), float(best)] == pytest.approx([goodput[600], goodput[4 * 3600]], abs=0.001)
    assert name == "Goodput" and f"({best} against {baseline})" in page.texts(".summary")[0]

    page.open(results, "--along", "policy", view="compare")
    assert {"interval (log scale)", "10min", "30min", "4h"} <= set(chart_texts(page, "Goodput"))

    many = {"checkpoints.interval": {"from": "1h", "to": "25h", "step": "1h"}}
    page.open(farm.run(failing(**many) | {"replications": 1}, "--overwrite"))
    assert page.texts("h2")[0].startswith("The goodput is ") and "1h" in chart_texts(page, "Goodput")


def test_the_causes_in_a_fill_add_up_to_its_stranded_capacity(farm, page):
    farm.write("jobs.csv", "arrival,duration,gpus,cpus\n0,1,0,1\n1,1,0.6,1\n2,1,1,1\n3,1,4,1\n")
    workload = {"mode": "fill", "trace": "jobs.csv", "cpu_jobs": "measure", "load": 0.8}
    cluster = {"nodes": [{"count": 8, "gpus": 8, "cpus": 64}]}
    results = farm.run({"cluster": cluster, "workload": workload, "replications": 3})
    with h5py.File(results) as file:
        stranded, slivers = (file[f"series/{name}"][:, -1].mean() for name in ["stranded", "idle_too_small_share"])
    page.open(results, view="fragmentation")
    [[_, *row]], titles = page.rows("Why capacity is stranded"), page.texts('[aria-label^="Why capacity"] th')
    parts = {title: amounts(text)[0] for title, text in zip(titles[1:], row, strict=True)}
    assert [parts.pop("stranded"), sum(parts.values())] == pytest.approx([stranded] * 2, rel=0.01)
    assert parts["too small share"] == pytest.approx(slivers, rel=0.01) and parts["jobs without GPUs"] > 0
    assert page.texts('[aria-label^="Stranded capacity by cause"] .legend button') == list(parts)
    assert "share of the nodes" in chart_texts(page, "Free GPUs per node")
    assert len(set(page.texts("h3"))) == len(page.texts("h3")) and not re.search("[Tt]ime", page.texts("main")[0])
    page.go("fill")
    assert "Stranded capacity" not in page.texts("td")  # Its mean over the arrivals can exceed what is idle at the end.
    assert amounts(page.rows("The amounts")[0][1]) == pytest.approx([farm.table(results).gpu_utilization.mean()], 0.002)


def test_compare_speaks_in_words_and_keeps_to_one_scale(farm, page):
    results = farm.run(small_sweep(replications=8), "--set", "workload.load=[0.15, 0.2, 0.25, 0.4, 0.6]")
    page.open(results, view="compare")
    options = page.texts('[data-control="Metric"] optgroup option')
    assert len(page.texts('[data-control="Metric"] optgroup')) > 3
    assert {"Median wait", "Mean wait of jobs with 1 GPU"} <= set(options) and "_" not in "".join(options)

    page.set("Metric", "wait_p99")
    page.click('th [data-control="against fifo"]')
    changes = [row[4] for row in page.rows("Every cell") if row[1] == "easy" and not row[4].startswith("–")]
    assert {"difference" in change for change in changes} == {True, False}
    ratios = [float(re.match(r"([\d.]+)×", change)[1]) for change in changes]
    compared = pandas.read_csv(io.StringIO(farm("compare", results, "--metric=wait_p99", "--format=csv").stdout))
    assert ratios == pytest.approx(sorted(compared.ratio.fillna(compared.ratio_of_means).dropna()), rel=0.006)

    page.set("Metric", "jct_mean")
    for scale, remark in [("Log", " (log scale)"), ("Linear", "")]:
        page.click(f'[data-control="{scale}"]')
        assert f"mean completion time{remark}" in chart_texts(page, "Mean completion time")
        assert f"ratio to fifo{remark}" in chart_texts(page, "Mean completion time: ratio to fifo")
    assert {"time since measuring began", "waiting jobs"} <= set(chart_texts(page, "Queue length"))
    assert "The best policy by mean completion time" in page.texts("h3")

    page.set("Metric", "jobs_killed")
    assert page.texts(".summary") == ["The number of jobs killed is zero in every run. "]
    assert [title for title in page.texts("h3") if "killed" in title] == ["Number of jobs killed"]

    page.set("Jobs", "1 GPU")
    card = 'figure[aria-label^="Jobs that waited"]'
    page.click(f"{card} .legend button")
    saved = " ".join(ElementTree.fromstring(page.download(f'{card} [data-control="SVG"]', "svg")).itertext())
    assert re.search(r"Jobs: 1 GPU\. At load 0\.6\..* Not shown: fifo\.", saved)


def test_an_interval_that_reaches_zero_runs_off_a_log_axis(farm, page):
    results = farm.run(
        small_sweep(replications=3, jobs=200) | {"sweep": {"workload.load": [0.6], "policy": ["fifo", "easy"]}}
    )
    assert pandas.read_csv(io.StringIO(farm("compare", results, "--format=csv").stdout)).mean_low.min() == 0
    page.open(results, view="compare?scale=Log")
    assert "Some intervals run off the axis." in page.texts("figure .note")[0]
    whisker, axis = page.script("""return ['[stroke-width="2"]', '[stroke-linecap]'].map(kind => Math.min(
      ...[...document.querySelector(".plot").querySelectorAll("path" + kind)].map(one => one.getBBox().x)))""")
    assert whisker == pytest.approx(axis, abs=1)


def test_a_topic_leads_with_the_main_metric_and_says_how_to_read_its_ratios(farm, page):
    options = ["--set=replications=3", "--set=workload.jobs=300", "--set=workload.load=0.4"]
    page.open(farm.run(ROOT / "configs/power-caps.yaml", *options), view="energy")
    assert page.rows("The amounts")[0][0] == "Energy per GPU hour"
    assert "Mean completion time against energy per GPU hour" in page.texts("h3")
    assert "geometric mean" in page.texts('[aria-label="The amounts"] .note')[0]


def test_those_that_beat_the_baseline_are_told_of_first(farm, page):
    erratic, steady = [10, 200, 20, 150, 15], [90, 91, 89, 90, 91]
    waits = {"base": [100] * 5, "erratic": erratic, "erratic-too": erratic[::-1], "steady": steady}
    sweep = {"workload.load": [0.3], "policy": dict.fromkeys(waits, "fifo")}
    results = farm.run(small_sweep(replications=5) | {"sweep": sweep})
    with h5py.File(results, "r+") as file:
        file["runs/wait_mean"][:] = numpy.concatenate(list(waits.values()))
    page.open(results)
    assert page.texts("h2") == ["erratic, erratic-too or steady has the lowest mean wait"]
    assert "steady is better than base" in page.texts(".lead p")[0]


def test_more_policies_than_hues_stay_apart(farm, page):
    policies = {f"p{place}": "fifo" for place in range(26)}
    page.open(
        farm.run(small_sweep(replications=1, jobs=50) | {"sweep": {"workload.load": [0.5, 0.7], "policy": policies}})
    )
    looks = page.script("""return [...document.querySelector(".legend").querySelectorAll("i")]
      .map(key => [key.style.background, key.className])""")
    assert len({color for color, _ in looks}) == 26 and len({shape for _, shape in looks}) == 3


def test_every_control_of_the_study_survives_a_reload(farm, page):
    sweep = {"workload.load": [0.4, 0.5], "failures.node_rate": [100, 200], "policy": ["fifo", "easy"]}
    page.open(farm.run(failing() | {"sweep": sweep}))
    page.driver.set_script_timeout(240)
    page.click(".theme")
    for view in ["findings", "compare", "fragmentation", "failures"]:
        page.click(f'.tabs a[href^="#{view}"]')
        before = page.script(WHAT_IS_SHOWN)
        page.driver.execute_async_script(USE_EVERY_CONTROL)
        page.settle()
        after = page.script(WHAT_IS_SHOWN)
        page.reload()
        assert before != after and page.script(WHAT_IS_SHOWN) == after, view

    page.go("compare")
    usual = page.script(WHAT_IS_SHOWN)
    page.go("compare/%?metric=none&scale=7&across=x&at.load=9&jobs=&cells.rows=many&cells.sort=%")
    assert page.script(WHAT_IS_SHOWN) == usual


def test_a_shard_says_that_it_is_one(farm, page):
    page.open(farm.run(small_sweep(), "--shard", "1/2"))
    assert all("shard 1 of 2" in text for text in read_every_view(page).values())


def test_notes_name_no_policy_if_only_one_ran(farm, page):
    page.open(farm.run(small_sweep() | {"sweep": {"workload.load": [1.5, 2]}, "policy": "easy"}))
    assert "Saturated: 2 cells, such as the cell at load 1.5." in page.texts("main")[0]


def test_every_control_of_every_view_works(farm, page):
    options = ["replications=3", "workload.jobs=1500", "policy=[fifo, easy]", "failures.node_rate=[10, 20]"]
    results = farm.run(ROOT / "configs/dashboard.yaml", *(f"--set={option}" for option in options))
    page.open(results, "--run", "0", "--run", "3,4")
    assert "rate (jobs an hour)" in chart_texts(page, "Mean wait")
    page.driver.set_script_timeout(240)
    every = [*read_every_view(page), "dashboard/pools/research"]
    assert {"compare", "fragmentation", "failures", "run", "dashboard"} <= set(every)
    for view in every:
        page.go(view)
        assert page.driver.execute_async_script(USE_EVERY_CONTROL) > 2
    theme = page.find("html").get_attribute("data-theme")
    page.click(".theme")
    assert {theme, page.find("html").get_attribute("data-theme")} == {"light", "dark"}

    page.driver.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    )
    for view in every:
        page.go(view)
        assert page.script(SCROLLS_SIDEWAYS) == [], view
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_charts_and_maps_save_as_svg_and_png(farm, page):
    page.open(farm.run(small_sweep()))
    for view, card, text in [("findings", "figure", "easy"), ("run", "figure:has(.map)", "no wait")]:
        page.go(view)
        picture = ElementTree.fromstring(page.download(f'{card} [data-control="SVG"]', "svg"))
        assert picture.tag.endswith("svg") and any(one.tag.endswith("path") for one in picture.iter())
        assert text in picture.itertext()
        assert page.download(f'{card} [data-control="PNG"]', "png").startswith(b"\x89PNG")


def test_names_stay_text(farm, page):
    farm.write(
        "jobs.csv", f"id,project,pool,arrival,duration,gpus\n{NASTY},{NASTY},p,0,99,8\nb,q,p,1,9,8\nc,q,p,20,9,1\n"
    )
    nodes = [{"gpus": 8, "model": NASTY, "cluster": NASTY, "pools": [NASTY, "p"]}]
    sweep = {"workload.trace": {NASTY: "jobs.csv", "plain": "jobs.csv"}, "policy": {NASTY: "fifo", "skip": "skip"}}
    page.open(farm.run({"cluster": {"nodes": nodes}, "sweep": sweep, "replications": 3}))
    texts = read_every_view(page)
    assert all(NASTY in texts[view] for view in ["findings", "compare", "run", "dashboard", "dashboard/capacity"])
    page.go("dashboard")
    page.point('[aria-label="By project"] .plot', 80, 0).perform()
    assert page.texts(".tip") == [f"{NASTY}: 8"]
    picture = ElementTree.fromstring(page.download('[aria-label="By project"] [data-control="SVG"]', "svg"))
    assert f"{NASTY}: 8" in picture.itertext()
    page.click('td a[href*="script"]')
    assert f"Pool {NASTY}" in page.texts("h3")
    assert page.texts("img") == []


def test_a_name_cannot_turn_round_the_figures_after_it(farm, page):
    policies = {"\N{RIGHT-TO-LEFT OVERRIDE}שלום": "fifo", "easy": "easy"}
    spec = small_sweep(replications=8) | {"sweep": {"workload.load": [0.6], "policy": policies}}
    page.open(farm.run(spec))
    assert "Better than שלום: mean wait" in page.texts(".verdicts")[0]


def mark_failed(results, rows):
    with h5py.File(results, "r+") as file:
        runs = file["runs"]
        failed = numpy.isin(runs["run"], rows)
        runs["status"][failed] = b"no"
        for name in [name for name in runs if "better" in runs[name].attrs]:
            column = runs.pop(name)
            runs[name] = numpy.where(failed, numpy.nan, column)
            runs[name].attrs.update(column.attrs)


@pytest.mark.parametrize(
    ("changes", "failed", "headline"),
    [
        ({"replications": 1}, [], "Too few replications for a verdict"),
        ({"sweep": {"workload.load": [0.5, 0.6], "policy": ["easy"]}}, [], "The mean wait is "),
        ({"sweep": {"workload.load": [1.5], "policy": ["fifo", "easy"]}}, [], "No policy wins on mean wait"),
        ({"workload": {"mode": "fill", "mix": "toy"}}, [], "GPU utilisation"),
        (
            {"replications": 8, "sweep": {"workload.load": [0.6], "policy": ["fifo", "easy", "fifo+easy+first-fit"]}},
            [],
            "easy or fifo+easy+first-fit has the lowest mean wait",
        ),
        (
            {"workload": {"mode": "batch", "mix": "toy", "jobs": 50}, "sweep": {"policy": ["fifo", "skip"]}},
            [],
            "makespan",
        ),
        ({}, [1, 6, 7, 8], "mean wait"),
        ({}, range(12), "No run finished"),
    ],
    ids=["one replication", "one policy", "saturated", "fill", "tie", "batch", "some failed", "all failed"],
)
def test_odd_studies_give_a_sensible_page(farm, page, changes, failed, headline):
    results = farm.run(small_sweep() | changes)
    if failed:
        mark_failed(results, failed)
    page.open(results)
    assert headline in page.texts("h2")[0]
    assert ("that failed" in read_every_view(page)["findings"]) == bool(failed)


def test_a_grid_compares_its_kinds_of_sharing_and_has_no_failed_devices(farm, page):
    options = ["--set=replications=4", "--set=workload.search.queries=40"]
    page.open(farm.run(ROOT / "configs/cycle-sharing.yaml", *options))
    assert page.texts("h2") == ["fine-grained has the highest guest throughput"]
    texts = read_every_view(page)
    assert "fine-grained has the highest guest throughput" in texts["grid"]
    assert "Kept by owners" in texts["dashboard"] and "if no owner had kept a desktop" in texts["run"]
    assert not re.search(r"[Ff]ailed|\bdown\b", texts["run"] + texts["dashboard"] + texts["dashboard/pools"])


def test_one_run_shows_its_energy_as_the_results_file_has_it(farm, page):
    spec = small_sweep(replications=1) | {"sweep": {"workload.load": [0.5]}, "power": {"price": 0.1}}
    results = farm.run(spec | {"cluster": {"nodes": [{"count": 4, "gpus": 8, "model": "A100"}]}})
    page.open(results)
    assert page.texts("h2")[0].startswith("The energy is ")
    page.go("energy")
    assert amounts(page.texts('[aria-label="Energy"] strong')[0]) == pytest.approx(farm.table(results).energy, 0.006)
    assert "Where waiting time went" in read_every_view(page)["run"]


def test_a_changed_input_costs_only_the_replays(farm, page):
    farm.write("jobs.csv", "arrival,duration,gpus\n0,10,8\n1,10,8\n")
    results = farm.run({"cluster": {"nodes": [{"gpus": 8}]}, "workload": {"trace": "jobs.csv"}})
    farm.write("jobs.csv", "arrival,duration,gpus\n0,99,8\n1,10,8\n")
    page.open(results)
    assert page.texts("h2") == ["The mean wait is 4.50 s"]
    texts = read_every_view(page)
    assert "jobs.csv has changed" in texts["run"] and "jobs.csv has changed" in texts["dashboard"]


def test_bad_arguments_are_refused_and_harm_no_file(farm, page):
    results = farm.run(small_sweep())
    stored = results.read_bytes()
    for options, message in [
        (["-o", results], "also an input"),
        (["-o", "spec.yaml"], "another sort"),
        (["-o", "."], "is not a file"),
        (["--run", "99"], 'no run "99"'),
        (["--run", ""], "--run is empty"),
        (["--metric", "wait_man"], 'did you mean "wait_m'),
        (["--baseline", "esay"], 'did you mean "easy"'),
    ]:
        assert message in farm("report", results, *options, status=2).stderr
    assert results.read_bytes() == stored and not list(farm.folder.glob("*.html"))


def test_without_node_the_build_goes_on_and_records_what_is_missing(tmp_path):
    settings = {"source": ROOT, "enabled": "ON", "output": tmp_path / "page.cpp", "work": tmp_path / "work"}
    command = [shutil.which("cmake"), *(f"-D{name}={value}" for name, value in settings.items())]
    subprocess.run([*command, "-P", ROOT / "cmake/embed_page.cmake"], env={"PATH": str(tmp_path)}, check=True)
    assert "install Node.js" in (tmp_path / "page.cpp").read_text()
