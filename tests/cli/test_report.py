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

SCROLLS_SIDEWAYS = """return [...document.querySelectorAll("html, nav, .scroll")]
  .filter(one => one.scrollWidth > one.clientWidth).map(one => one.textContent.slice(0, 40))"""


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
        page.click('th [data-control="stranded_mean"]')
        assert [amounts(row[3])[0] for row in page.rows("Every cell")] == order(shown.values())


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
