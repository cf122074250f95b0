"""The report's views of one run, the node map and the dashboard, against farm explain and the results file."""

import json
import re
from xml.etree import ElementTree

import numpy
import pytest
from browser import amounts, chromium, page  # noqa: F401
from conftest import ROOT
from sweeps import small_sweep

# ruff: noqa: F811

# All that a reader sees of a view.
SNAPSHOT = """const all = selector => [...document.querySelectorAll(`main ${selector}`)];
return [document.querySelector("main").textContent, all(":is(input, select)").map(one => one.value),
  all(":is(button, th)").map(one => one.ariaPressed ?? one.ariaSort), all("canvas").map(one => one.toDataURL()),
  all(".plot").map(one => one.querySelectorAll("path").length)]"""


def replay(farm, rows, nodes, columns="", cluster=(), workload=(), **keys):
    farm.write("jobs.csv", "\n".join([f"id,arrival,duration,gpus{columns}", *rows]))
    workload = {"trace": "jobs.csv", "estimate_error": 1, **dict(workload)}
    return farm.run({"cluster": {"nodes": nodes, **dict(cluster)}, "workload": workload, **keys})


def explained(farm, *options):
    return " ".join(farm("explain", "out.h5", *options).stdout.split())


def saved(page, card):
    return ElementTree.fromstring(page.download(f'{card} [data-control="SVG"]', "svg"))


def saved_text(page, card):
    return " ".join(" ".join(saved(page, card).itertext()).split())


def saved_bars(page):
    """Those of the first map, as left, top, right and bottom in an area of 1568 by 836."""
    paths = saved(page, "figure:has(.map)").iterfind(".//{*}path")
    outlines = "".join(path.get("d") for path in paths if path.get("fill").startswith("#"))
    return numpy.array(re.findall(r"M(\d+) (\d+)H(\d+)V(\d+)", outlines), dtype=int)


def hint_at(page, across, down):
    """What the first map says of a point, given as shares of its area."""
    width = page.find(".map").size["width"]
    page.point(".map", round(58 + across * (width - 58) - width / 2), round(418 * down - 220)).perform()
    return page.texts(".hint .tip div")


@pytest.fixture
def phone(page):
    send = page.driver.execute_cdp_cmd
    send("Emulation.setDeviceMetricsOverride", {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True})
    send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    yield page
    send("Emulation.setTouchEmulationEnabled", {"enabled": False})
    send("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize(
    ("arrivals", "workload", "seconds", "moments"),
    [
        ([120_000, 120_010, 120_020], {}, 120_010, ["1d 09:20:10", "1d 09:21:40"]),
        ([f"2025-01-31T23:59:{at}0" for at in range(3)], {}, 10, ["2025-01-31 23:59:10", "2025-02-01 00:00:40"]),
        ([f"2025-01-31T23:59:{at}0" for at in range(3)], {"rate": 120}, 30, ["00:00:30", "00:01:40"]),
    ],
    ids=["late first arrival", "dates", "stretched dates"],
)
def test_the_page_keeps_the_clock_of_explain_and_of_the_jobs_table(farm, page, arrivals, workload, seconds, moments):
    rows = [f"{name},{arrival},100,8" for name, arrival in zip("abc", arrivals, strict=True)]
    results = replay(farm, rows, [{"gpus": 8}], workload=workload, record={"jobs": "all"})
    job = farm.table(results, "jobs").iloc[1]
    assert job.arrival == seconds
    page.open(results, view="run")
    assert hint_at(page, 0.5, 0.5)[3] == f"From {moments[1]} for 100 s"
    page.set("Job", "b")
    told = explained(farm, "--job", "b", "--perfetto", "trace.json")
    for text in [told, page.texts('[aria-label^="Job b"]')[0]]:
        assert f"at {moments[0]} ({seconds} s)" in text and f"{moments[1]}" in text
    assert page.texts('[aria-label^="Job b"] td a') == moments
    events = json.loads((farm.folder / "trace.json").read_text())["traceEvents"]
    assert sorted(event["ts"] / 1e6 for event in events if event["name"] == "job b") == [job.arrival, job.start]

    page.go("dashboard/pending")
    for typed, waiting in [(moments[0], ["b"]), (job.start - 1, ["b", "c"]), (moments[1], ["c"])]:
        page.set("Moment", typed)
        assert [row[0] for row in page.rows("Pending requests")] == waiting
    for typed in ["soon", "9999d", "2025-13-45"]:
        page.set("Moment", typed)
        assert f"still shows {moments[1]}" in page.texts(".problem")[0]


def test_a_share_is_drawn_in_the_gaps_that_others_leave(farm, page):
    rows = ["a,0,100,0.25", "b,0,100,0.25", "c,0,200,0.25", "d,0,100,0.25", "e,100,100,0.75"]
    page.open(replay(farm, rows, [{"gpus": 1}]), view="run")
    for across, jobs in [(0.25, "abcd"), (0.75, "eece")]:
        assert [hint_at(page, across, (row + 0.5) / 4)[0][-1] for row in range(4)] == list(jobs)


@pytest.mark.parametrize(
    ("node", "source", "keys"),
    [
        ({}, {"gpus": {"0.25": 3, "0.3": 2, "0.5": 2, "0.75": 2, "2": 1}}, {}),
        (
            {"model": "A100", "gpu_memory": "80GiB", "mig": "on-demand"},
            {"profile": {"1g.10gb": 4, "2g.20gb": 3, "3g.40gb": 2, "4g.40gb": 1}},
            {},
        ),
        ({"gpus": 4}, {"gpus": {"1": 2, "2": 1}}, {"policy": "optimus", "workload": {"elastic": True}}),
        (
            {"cpus": 12},
            {"gpus": {"0": 2, "1": 1}, "cpus": {"1": 1, "3": 1, "5": 1}},
            {"workload": {"cpu_jobs": "measure"}},
        ),
    ],
    ids=["fractions", "MIG", "elastic", "CPUs"],
)
def test_no_two_bars_overlap(farm, page, node, source, keys):
    spec = {
        "cluster": {"nodes": [{"count": 2, "gpus": 2} | node], "downtime": [{"start": "5h", "duration": "1h"}]},
        "sources": {"toy": source | {"duration": {"exponential": "1h"}}},
        "failures": {"node_rate": 1000, "device_rate": 1000, "repair": "1h"},
        "policy": keys.get("policy", "skip"),
        "workload": {"jobs": 150, "load": 0.8, "mix": {"toy": 1}} | keys.get("workload", {}),
    }
    page.open(farm.run(spec), view="run")
    bars = saved_bars(page)
    shared = numpy.minimum(bars[:, None, 2:], bars[:, 2:]) - numpy.maximum(bars[:, None, :2], bars[:, :2])
    # A bar that is briefer than a pixel is drawn one wide.
    overlaps = (shared[..., 0] > 1) & (shared[..., 1] > 0)
    assert len(bars) > 150 and not numpy.triu(overlaps, 1).any()


def test_a_resized_job_is_drawn_and_named_at_each_size(farm, page):
    rows = ["a,0,40000,1,1,4", "b,3000,3000,2,2,2"]
    page.open(replay(farm, rows, [{"gpus": 4}], ",min_gpus,max_gpus", policy="optimus"), view="run")
    assert hint_at(page, 0.1, 0.9)[4] == "Runs on 4 GPUs of node 0 until resized to 2 GPUs"
    assert sorted(numpy.diff(saved_bars(page)[:, 1::2]).flatten() + 1) == [418, 418, 836, 836]


def test_seven_mig_instances_fill_their_gpu(farm, page):
    node = {"gpus": 1, "model": "A100", "gpu_memory": "80GiB", "mig": "7x1g.10gb"}
    page.open(replay(farm, [f"{job},0,100,0.1" for job in range(7)], [node]), view="run")
    bars = saved_bars(page)
    assert len(bars) == 7 and sum(bars[:, 3] + 1 - bars[:, 1]) == 836


def test_cpu_jobs_and_nodes_are_on_the_map(farm, page):
    nodes = [{"gpus": 4, "cpus": 8}, {"gpus": 0, "cpus": 16}]
    rows = ["gpu,0,100,1,4", "big,0,100,0,16", "small,0,100,0,4", "late,0,100,0,8"]
    page.open(replay(farm, rows, nodes, ",cpus", workload={"cpu_jobs": "measure"}), view="run")
    # Four rows of GPUs, then one for the CPUs of each node.
    seen = [hint_at(page, 0.25, row / 6)[:1] for row in [0.5, 2.5, 4.25, 4.75, 5.5]]
    assert seen == [["Job gpu"], [], ["Job gpu"], ["Job small"], ["Job big"]]
    assert ["late", "8 CPUs", "100 s"] in page.rows("Where waiting time went: fifo")
    assert {"CPU 0", "CPU 1"} <= set(saved(page, "figure:has(.map)").itertext())


def test_the_longest_waits_include_and_mark_unmeasured_jobs(farm, page):
    spec = small_sweep(replications=1) | {"sweep": {"workload.load": [0.9]}, "record": {"jobs": "all"}}
    results = farm.run(spec, "--set=workload.warmup=0.9", "--set=policy=sjf+skip")
    jobs = farm.table(results, "jobs").sort_values("wait", ascending=False)
    longest = jobs[jobs.id.isin([*jobs.id[:5], *jobs[jobs.measured == 1].id[:5]]) & (jobs.wait > 0)]
    expected = [job.id + " (not measured)" * (job.measured == 0) for job in longest.itertuples()]
    assert "not measured" in expected[0] and "not measured" not in expected[-1]
    page.open(results, view="run")
    assert page.texts('td[data-title="Waited longest"]') == expected
    assert "not measured" in page.texts("figure:has(.map) .legend span")
    page.set("Job", longest.id.iloc[0])
    assert "It is not measured" in page.texts('[aria-label^="Job "]')[0]
    assert expected[0] in explained(farm) and "It is not measured" in explained(farm, "--job", longest.id.iloc[0])


def test_saved_pictures_name_their_run_moment_and_filters(farm, page):
    nodes = [{"gpus": 8, "cluster": "north"}, {"gpus": 2, "cluster": "south"}]
    page.open(replay(farm, ["a,60,100,6,p", "b,70,50,8,q", "c,60,200,2,q"], nodes, ",project"), view="run")
    page.click('[data-control="Size"]')
    run = "fifo, replication 0 (run 0)"
    assert f"{run}, from 00:01:00 to 00:05:10. Coloured by size" in saved_text(page, "figure:has(.map)")
    assert f"{run}, from 00:01:00 to 00:05:10" in saved_text(page, '[aria-label="Queue length"]')
    assert f"measured jobs of {run}" in saved_text(page, 'figure[aria-label^="Mean wait"]')
    page.go("dashboard?time=90")
    page.set("Cluster", "south")
    page.click('[data-control="Project q"]')
    assert f"2 GPUs in south. {run}, at 00:01:30" in saved_text(page, '[aria-label="By cluster"]')
    assert f"{run}, at 00:01:30. Not drawn: q" in saved_text(page, '[aria-label="By project"]')
    page.go("dashboard/capacity?time=90")
    assert f"All GPUs. {run}, at 00:01:30" in saved_text(page, '[aria-label="Trend and forecast"]')


def test_only_runs_that_met_the_same_jobs_share_a_story(farm, page):
    results = farm.run(small_sweep(replications=2), "--set=workload.load=[0.7]")
    page.open(results, "--run", "0,1,2", view="run")
    assert "not paired" in page.texts(".summary")[0]
    page.set("Job", "50")
    assert page.texts('[aria-label^="Job "] h3') == ["Job 50 under fifo (run 0)"]
    assert len(set(page.texts(".range"))) == 2
    page.set("Right", "easy at load 0.7, replication 0 (run 2)")
    page.set("Job", "50")
    assert page.texts('[aria-label^="Job "] h3') == ["Job 50 under fifo (run 0)", "Job 50 under easy"]


def test_a_small_trace_opens_whole_and_a_long_story_in_one_click(farm, page):
    rows = ["long,0,9000,8", *(f"s{job},{100 * job + 50},10,8" for job in range(40))]
    page.open(replay(farm, rows, [{"gpus": 8}], policy="srtf"), view="run")
    steps = json.loads(farm("explain", "out.h5", "--job", "long", "--format", "json").stdout)["rows"]
    minutes, seconds = divmod(int(steps[-1]["end"]), 60)
    assert page.texts(".range") == [f"Showing from 00:00:00 to {minutes // 60:02}:{minutes % 60:02}:{seconds:02}. "]
    page.set("Job", "long")
    assert len(page.texts('[aria-label^="Job long"] td a')) == 10
    page.click('[data-control="Whole story"]')
    page.reload()
    assert len(page.texts('[aria-label^="Job long"] td a')) == len(steps) == 81


def test_a_finger_pans_a_zoomed_map_across_nodes(farm, phone):
    phone.open(replay(farm, [f"j{node},0,100,1" for node in range(16)], [{"count": 16, "gpus": 1}]), view="run")
    phone.click('[data-control="Zoom into nodes"]')
    assert hint_at(phone, 0.5, 0.01)[0] == "Job j4"
    scrolled = phone.script("return scrollY")
    for kind, y in [("Start", 450), *(("Move", y) for y in range(430, 200, -20)), ("End", None)]:
        points = [{"x": 200, "y": y}] if y else []
        phone.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    phone.settle()
    assert phone.script("return scrollY") == scrolled and hint_at(phone, 0.5, 0.01)[0] == "Job j8"


def test_a_link_of_the_dashboard_leads_to_the_top_of_its_page(farm, phone):
    phone.open(pooled(farm, dict.fromkeys("abcdefgh", (4, 2, "p"))), view="dashboard")
    phone.script("scrollTo(0, 9999)")
    assert phone.script("return scrollY") > 500
    phone.click('[aria-label="Top pools"] header a')
    assert phone.script("return scrollY") == 0 and len(phone.rows("All pools")) == 8


def test_an_exhausted_pool_stands_out_and_downtime_is_no_failure(farm, page):
    nodes = [{"count": 4, "gpus": 4, "pools": ["hit"]}, {"count": 4, "gpus": 4, "pools": ["busy"]}]
    farm.write("faults.csv", "node,start,duration\n0,10,900\n1,10,900\n2,10,900\n")
    rows = ["a,0,2000,12,busy", "b,20,2000,4,hit", "c,30,10,4,hit", "d,40,10,4,hit"]
    downtime = [{"start": 500, "duration": 100, "nodes": 1}]
    results = replay(farm, rows, nodes, ",pool", {"downtime": downtime}, failures={"trace": "faults.csv"})
    page.open(results, view="dashboard?time=100")
    usage = [["hit", "4/16 Exhausted 12 failed, 2 waiting"], ["busy", "12/16"]]
    assert [[row[0], row[3]] for row in page.rows("Top pools")] == usage
    assert page.texts(".meter.red i.out[style='width:75%']") == [""]

    page.go("dashboard/outages")
    assert [row[:4] for row in page.rows("Outages")] == [
        ["00:00:10", "8.17 min", "Failed", "0"],
        ["00:00:10", "15.0 min", "Failed", "1–2"],
        ["00:08:20", "100 s", "In downtime", "0"],
        ["00:10:00", "5.17 min", "Failed", "0"],
    ]
    page.click('[aria-label="Outages"] tr:nth-child(3) a')
    assert page.texts(".parts span")[:3] == ["Ready 20", "Failed 8", "In downtime 4"]

    page.go("run")
    assert [hint_at(page, time / 2020, 1 / 16)[0] for time in [300, 550]] == ["Failed", "In downtime"]
    page.point(".map", -400, -140).click().perform()
    page.settle()
    assert page.texts(".parts span")[:3] == ["Ready 20", "Failed 12", "In downtime 0"]

    page.go("run?map.job=d")
    page.click('[aria-label^="Job d"] td a')
    assert page.find('[data-control="Moment"]').get_property("value") == "00:00:40"
    assert [row[0] for row in page.rows("Pending requests")] == ["c", "d"]


def test_every_control_survives_a_reload(farm, page):
    options = ["replications=2", "workload.jobs=600", "workload.rate=[200]", "policy=[fifo, easy]", "record.jobs=all"]
    results = farm.run(ROOT / "configs/dashboard.yaml", *(f"--set={option}" for option in options))
    page.open(results, "--run", "0,1,2,3", view="run")
    easy = "easy at rate 200, replication 1 (run 3)"
    arrivals = farm.table(results, "jobs").groupby("run").arrival.quantile(0.8).astype(int)
    zooms = ["Zoom into time", "Zoom into nodes"]
    legend = '[aria-label="Queue length"] .legend button'
    uses = {
        "run": [("Left", easy), ("Job", "300"), "Project", *zooms, legend],
        "run?map.right=3": [f".grid > .stack:last-child [data-control='{zoom}']" for zoom in zooms],
        "dashboard": [("Run", easy), "NPU", ("Time", arrivals[1]), ("Cluster", "edge"), "Rings", "button.row", "Pool"],
        "dashboard/pending?run=0": [("Moment", arrivals[0]), "Waiting for", "td .link"],
        "dashboard/capacity": [("Forecast for", "A100"), '[aria-label="By model"] .legend button'],
    }
    for view, steps in uses.items():
        page.go(view)
        for step in steps:
            before = page.script(SNAPSHOT)
            if isinstance(step, tuple):
                page.set(*step)
            else:
                page.click(f'[data-control="{step}"]' if step[0].isupper() else step)
            assert page.script(SNAPSHOT) != before, step
        # The charts follow the maps after a pause.
        page.driver.execute_async_script("setTimeout(arguments[0], 150)")
        shown = page.script(SNAPSHOT)
        page.reload()
        assert page.script(SNAPSHOT) == shown, view

    page.go("dashboard/pools/npu-batch")
    page.reload()
    assert "RBLN-CA12 ×24" in page.texts("dd")


def test_the_waits_of_two_runs_are_drawn_on_one_scale(farm, page):
    page.open(farm.run(small_sweep()), view="run")
    labels = [page.texts(f'figure[aria-label$="cause: {policy}"] text') for policy in ["fifo", "easy"]]
    assert len(labels[0]) > 4 and labels[0] == labels[1]


def test_a_click_on_the_map_tells_what_explain_tells(farm, page):
    farm.write("jobs.csv", "id,arrival,duration,gpus\na,0,100,6\nb,1,50,8\nc,2,50,2\nd,3,200,2\nlast,400,1,1\n")
    workload = {"trace": "jobs.csv", "estimate_error": 1}
    results = farm.run(
        {"cluster": {"nodes": [{"gpus": 8}]}, "workload": workload, "sweep": {"policy": ["fifo", "easy"]}}
    )
    page.open(results, view="run")
    page.point(".map", -200, 0).perform()
    assert page.texts(".hint b") == ["Job a"]
    page.set("Job", "d")
    for run, policy in enumerate(["fifo", "easy"]):
        rows = json.loads(farm("explain", results, "--run", run, "--job", "d", "--format", "json").stdout)["rows"]
        told = [row for row in page.rows(f"Job d under {policy}") if row[0][0].isdigit()]
        assert [amounts(row[1])[0] for row in told] == pytest.approx([row["end"] - row["start"] for row in rows], 0.01)
        assert all(
            row["cause"] in line[2] and row["other_job"] in line[2] for row, line in zip(rows, told, strict=True)
        )

    page.click('[data-control="Show the measured window"]')
    page.point(".map", -200, 0).click().perform()
    assert page.texts('[aria-label^="Job "] h3') == ["Job a under fifo", "Job a under easy"]
    page.click('[data-control="Zoom into time"]')
    assert page.texts(".range") == ["Showing from 00:01:40 to 00:05:00. "]
    page.point(".map", 0, 0).click_and_hold().move_by_offset(-100, 0).release().perform()
    page.settle()
    assert re.fullmatch(r"Showing from 00:02:\d\d to 00:05:\d\d. ", page.texts(".range")[0])


def pooled(farm, pools, more_nodes=(), more_jobs=(), **cluster):
    """Runs pools, given as name: (devices, used, project), whose jobs run from 0 to 1000 s."""
    nodes = [{"count": size, "gpus": 1, "model": f"M{name}", "pools": [name]} for name, (size, _, _) in pools.items()]
    jobs = [f"0,1000,{used},{name},{project},gpu" for name, (_, used, project) in pools.items() if used]
    farm.write("jobs.csv", "\n".join(["arrival,duration,gpus,pool,project,accelerator", *jobs, *more_jobs]))
    return farm.run({"cluster": {"nodes": [*nodes, *more_nodes], **cluster}, "workload": {"trace": "jobs.csv"}})


def slices(page, donut):
    card = f'figure[aria-label="{donut}"]'
    counts = dict(zip(page.texts(f"{card} .row span"), map(int, page.texts(f"{card} .row b")), strict=True))
    assert [str(sum(counts.values()))] == page.texts(f"{card} .centre b")
    return counts


def test_the_dashboard_counts_a_hundred_devices(farm, page):
    spare = {"name": "spare", "count": 40, "gpus": 1, "model": "T4", "cluster": "south"}
    downtime = [{"start": 100, "duration": 600, "group": "spare", "nodes": 4}]
    page.open(pooled(farm, {"a": (60, 45, "p")}, [spare], downtime=downtime), view="dashboard")
    assert "simulation" in page.texts(".summary")[0]
    assert page.texts(".stat strong") == ["100", "45%", "0"]
    assert page.texts(".parts span")[:5] == ["Ready 96", "Failed 0", "In downtime 4", "Available 51", "In use 45"]
    assert slices(page, "By cluster") == {"Used": 45, "Allocated": 15, "Available": 36, "Failed": 0, "In downtime": 4}

    page.point('[data-control="Rings"]', 86, 0).perform()
    assert page.texts(".tip div") == ["Used: 45 (45%)", "Model: Ma", "All used: 45, 45% of the cluster"]
    rings = len(page.texts('[data-control="Rings"] path'))
    page.click('[data-control="Rings"]')
    assert (rings, len(page.texts('[data-control="Rings"] path'))) == (8, 4)

    page.set("Cluster", "south")
    assert slices(page, "By cluster") == {"Used": 0, "Allocated": 0, "Available": 36, "Failed": 0, "In downtime": 4}
    page.set("Time", 700)
    assert slices(page, "By cluster")["In downtime"] == 0
    page.click('[data-control="NPU"]')
    assert page.texts(".stat strong") == ["0", "0%", "0"]

    page.click('[data-control="GPU"]')
    page.click('[aria-label="GPU utilisation"] a')
    assert page.rows("Outlook by model")[0] == ["All GPUs", "45.0 [45.0, 45.0]", "100"]
    page.go("dashboard")
    page.click('[aria-label="Total GPUs"] a')
    assert page.rows("All pools") == [["a", "p", "Ma ×60", "45/60", "Assigned"]]


def test_the_dashboard_ranks_pools_projects_and_types(farm, page):
    pools = {
        "a": (100, 32, "p1"),
        "b": (100, 33, "p2"),
        "c": (100, 66, "p3"),
        "d": (3, 2, "p4"),
        "e": (10, 1, "p5"),
        "f": (10, 1, "p6"),
        "g": (10, 0, ""),
        "h": (10, 0, ""),
    }
    npus = {"count": 4, "gpus": 8, "model": "RBLN-CA25", "accelerator": "npu", "pools": ["n"]}
    more = ["0,1000,0.5,g,p7,gpu", "0,1000,0.25,g,p8,gpu", "0,1000,8,n,p1,npu", "10,10,3,d,p4,gpu", "900,1,1,n,p1,npu"]
    page.open(pooled(farm, pools, [npus], more), view="dashboard")
    assert [row[0] for row in page.rows("Top pools")] == ["d", "c", "b", "a", "e"]
    colors = page.script("return [...document.querySelectorAll('.meter')].map(bar => bar.classList[1])")
    assert colors == ["red", "yellow", "yellow", "green", "green"]
    assert slices(page, "By project") == {"p3": 66, "p2": 33, "p1": 32, "p4": 2, "p5": 1, "Other": 2}
    assert slices(page, "By type") == {"Mc": 66, "Mb": 33, "Ma": 32, "Md": 2, "Me": 1, "Other": 2}
    assert "In use 136" in page.texts(".parts span")

    page.point('[aria-label="By project"] .plot', 80, 0).perform()
    assert page.texts(".tip") == ["p3: 66"]
    for shown in [5, 6]:
        page.click('[data-control="Project p3"]')
        assert len(page.texts('[aria-label="By project"] .plot path')) == shown
    for control, first in [("Pool", "a"), ("Usage", "e"), ("Usage", "d")]:
        page.click(f'th [data-control="{control}"]')
        assert page.rows("Top pools")[0][0] == first

    page.click('[aria-label="Top pools"] header a')
    assert ["g", "Unassigned", "Mg ×10", "1/10", "Unassigned"] in page.rows("All pools")
    page.click('a[href*="pools/d"]')
    assert [row[1:] for row in page.rows("Pending requests")] == [["p4", "3", "d", "7.33 min", "too few GPUs"]]
    page.go("dashboard")
    page.click('[data-control="NPU"]')
    assert page.rows("Top pools") == [["n", "p1", "RBLN-CA25 ×32", "8/32", "Assigned"]]


def test_the_forecast_is_the_least_squares_line_with_its_prediction_interval(farm, page):
    held = [3, 5, 4, 8, 9, 8, 12, 15, 13, 17, 18, 21]
    farm.write(
        "jobs.csv", "arrival,duration,gpus\n" + "".join(f"{100 * at},100,{n}\n" for at, n in enumerate([*held, 1]))
    )
    page.open(
        farm.run({"cluster": {"nodes": [{"gpus": 64}]}, "workload": {"trace": "jobs.csv"}}), view="dashboard/capacity"
    )
    line, covariance = numpy.polyfit(range(12), held, 1, cov=True)
    ahead = numpy.array([14, 1])
    scatter = numpy.sum((held - numpy.polyval(line, range(12))) ** 2) / 10
    value, reach = ahead @ line, 2.228 * numpy.sqrt(scatter + ahead @ covariance @ ahead)
    assert page.rows("Outlook by model")[0][1] == f"{value:.1f} [{value - reach:.1f}, {value + reach:.1f}]"


def test_a_project_called_other_is_not_the_slice_of_all_others(farm, page):
    names = ["Other", "b", "c", "d", "e", "f"]
    page.open(pooled(farm, {name: (9, 9 - place, name) for place, name in enumerate(names)}), view="dashboard")
    assert slices(page, "By project") == {"“Other”": 9, "b": 8, "c": 7, "d": 6, "e": 5, "Other": 4}
