"""`farm owners` on logs drawn here from known models, and the collector with stand-ins for a desktop's tools."""

import json
import math
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

COLLECTOR = Path(__file__).resolve().parents[2] / "scripts/collect_activity.py"
HEADER = "time,host,cpu_percent,gpu_percent,input"
CELLS = {"idle": "2,0,0", "partly-idle": "70,1,0", "busy": "40,60,1"}
# For each state: a draw of its length in seconds, and the weights of the next states.
SLOW = {
    "idle": (lambda draw: 600 * draw.paretovariate(1.5), {"busy": 0.7, "partly-idle": 0.3}),
    "partly-idle": (lambda draw: draw.lognormvariate(math.log(1200), 0.3), {"idle": 0.5, "busy": 0.5}),
    "busy": (lambda draw: draw.weibullvariate(2400, 3), {"idle": 0.8, "partly-idle": 0.2}),
}
DEFAULT = {
    "idle": (lambda draw: min(draw.paretovariate(1), 8 * 3600), {"busy": 1}),
    "busy": (lambda draw: draw.expovariate(1 / 9.27), {"idle": 1}),
}


def rows_of(model, hosts, samples, period, noise=0, seed=1):
    draw = random.Random(seed)
    rows = []
    for host in range(hosts):
        state, end = "busy", 0
        for time in range(0, samples * period, period):
            while end <= time:
                (state,) = draw.choices(list(model[state][1]), model[state][1].values())
                end += model[state][0](draw)
            shown = draw.choice(list(CELLS)) if draw.random() < noise else state.removesuffix("+")
            rows.append(f"{time},pc{host},{CELLS[shown]}")
    return rows


def fit(farm, rows, header=HEADER):
    farm.write("log.csv", "\n".join([header, *rows]) + "\n")
    return json.loads(farm("owners", "log.csv", "-o", "model.yaml", "--overwrite", "--format", "json").stdout)


def law_of(report, state):
    """The family, and its first two numbers."""
    law = report["states"][state]["law"]
    return re.search(r"{(\w+)", law)[1], [float(number) for number in re.findall(r": ([\d.e+]+)", law)[:2]]


def simulated(farm, owners, hosts, duration, replications=4):
    spec = {
        "replications": replications,
        "cluster": {"nodes": [{"count": hosts, "gpus": 1}]},
        "sources": {"tasks": {"gpus": 1, "duration": duration}},
        "workload": {"mode": "batch", "mix": "tasks", "jobs": 10 * hosts},
        "grid": {"owners": owners},
        "sweep": {"grid.sharing": ["screensaver", "fine-grained"]},
    }
    return farm.table(farm.run(spec, "--overwrite")).groupby("sharing").guest_throughput.mean().to_dict()


@pytest.mark.parametrize("noise", [0, 0.02])
def test_recovers_slow_states_from_minute_samples_and_predicts_the_grid(farm, noise):
    report = fit(farm, rows_of(SLOW, 14, 20 * 1440, 60, noise))
    assert set(report["states"]) == set(SLOW)
    assert law_of(report, "idle") == ("pareto", approx([600, 1.5], rel=0.06))
    assert law_of(report, "partly-idle") == ("lognormal", approx([1200, 0.3], rel=0.06))
    assert law_of(report, "busy") == ("weibull", approx([2400, 3], rel=0.06))
    assert report["states"]["busy"]["noise"] == approx(noise * 2 / 3, abs=0.002)
    model = (farm.folder / "model.yaml").read_text()
    assert float(re.search(r"\n  idle: .*next: .*busy: ([\d.]+)", model)[1]) == approx(0.7, abs=0.03)

    independent, chain, visible, hidden = report["held_out_bits"].values()
    assert independent < chain < visible <= hidden
    assert (hidden > visible + 0.01) == (noise > 0)
    assert any("taken as noise" in note for note in report["notes"]) == (noise > 0)
    assert any("every 60 s" in note for note in report["notes"])
    assert report["guest_throughput"] == approx(simulated(farm, {"model": "model.yaml"}, 14, "2d"), rel=0.03)
    if not noise:
        assert report["guest_throughput"] == approx(simulated(farm, {"log": "log.csv"}, 14, "1d"), rel=0.05)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_recovers_the_default_model_from_a_day_of_seconds(farm, seed):
    report = fit(farm, rows_of(DEFAULT, 1, 86400, 1, seed=seed))
    assert set(report["states"]) == {"idle", "busy"}
    assert law_of(report, "idle") == ("pareto", approx([1, 1], rel=0.1))
    assert report["states"]["busy"]["mean"] == approx(9.27, rel=0.12)
    assert report["notes"] == []
    replayed = simulated(farm, {"log": "log.csv"}, 1, "6h", 1)
    assert report["guest_throughput"]["fine-grained"] == approx(replayed["fine-grained"], rel=0.1)


def test_finds_two_states_that_look_alike(farm):
    model = {
        "idle": (lambda draw: draw.lognormvariate(math.log(600), 0.3), {"busy": 1}),
        "idle+": (lambda draw: draw.lognormvariate(math.log(7200), 0.3), {"busy": 1}),
        "busy": (lambda draw: draw.weibullvariate(1800, 3), {"idle": 0.8, "idle+": 0.2}),
    }
    report = fit(farm, rows_of(model, 2, 20 * 1440, 60))
    assert [law_of(report, state)[1][0] for state in ("idle", "idle-2")] == approx([600, 7200], rel=0.15)
    assert report["held_out_bits"]["hidden semi-Markov"] > report["held_out_bits"]["semi-Markov"]


def test_the_learned_rule_prefers_the_host_whose_model_has_long_gaps(farm):
    restless = {"idle": (lambda draw: draw.expovariate(1 / 20), {"busy": 1}), "busy": DEFAULT["busy"]}
    calm = {"idle": (lambda draw: draw.expovariate(1 / 600), {"busy": 1}), "busy": DEFAULT["busy"]}
    fit(farm, rows_of(restless, 1, 30_000, 1) + [row.replace("pc0", "pc1") for row in rows_of(calm, 1, 30_000, 1)])
    spec = {
        "replications": 1,
        "cluster": {"nodes": [{"count": 20, "gpus": 1}]},
        "sources": {"tasks": {"gpus": 1, "duration": 30}},
        "workload": {"mix": "tasks", "jobs": 500, "rate": 60},
        "grid": {"owners": {"log": "log.csv"}, "predictor": "model.yaml"},
        "sweep": {"policy": ["random", "learned"]},
    }
    by_chance, learned = farm.table(farm.run(spec)).interruptions
    assert learned < by_chance / 4


def test_order_repeats_and_spelling_do_not_change_the_fit(farm):
    rows = rows_of(SLOW, 2, 3000, 60)
    clean = fit(farm, rows)
    mixed = [row.replace(",", ";") + "\r" for row in rows + rows[:50]]
    random.Random(1).shuffle(mixed)
    report = fit(farm, mixed, "\ufeffTime;Host;CPU percent;GPU percent;Input\r")
    assert report["states"] == clean["states"]
    assert "repeated rows, which are left out: 50" in report["notes"]


def test_a_long_gap_is_time_off_and_a_short_one_is_bridged(farm):
    rows = rows_of(SLOW, 1, 4000, 60)
    report = fit(farm, rows[:500] + rows[502:1000] + rows[2000:])
    assert report["states"]["powered-off"]["time_share"] == approx(0.25, abs=0.001)
    assert any("counts as off: 1 " in note for note in report["notes"])


@pytest.mark.parametrize("others", [0, 1])
def test_a_host_that_never_changes_stays_so(farm, others):
    report = fit(farm, rows_of(SLOW, others, 3000, 60) + [f"{60 * n},a: #1,{CELLS['idle']}" for n in range(3000)])
    assert any("never changes state" in note for note in report["notes"])
    assert simulated(farm, {"model": "model.yaml"}, 1, "1h") == approx({"screensaver": 1, "fine-grained": 1}, rel=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (f"{HEADER}\n46095.5,a,1,1,0\n46095.5007,a,1,1,1\n", "not in days"),
        (f"{HEADER}\n01/02/2026 09:00,a,1,1,0\n", "2024-01-31"),
        ("time,cpu_percent,input\n0,1,0\n", 'no column "gpu_percent"'),
        (f"{HEADER}\n0,a,1,1,0\n", "two rows or more"),
        (f"{HEADER}\n0,a,1,1,0\n1,a,1,1,0\n0,a,1,1,1\n", "two rows that disagree"),
        (f"{HEADER}\n0,a,1,1,0\n1,a,400,1,0\n", "log.csv:3"),
        (f"{HEADER}\n0,a,1,1,0\n,a,1,1,0\n", "log.csv:3"),
    ],
)
def test_bad_logs_are_refused(farm, text, message):
    farm.write("log.csv", text)
    assert message in farm("owners", "log.csv", status=2).stderr


def test_a_file_is_not_replaced_unasked(farm):
    fit(farm, rows_of(SLOW, 1, 500, 60))
    assert "--overwrite" in farm("owners", "log.csv", "-o", "model.yaml", status=2).stderr


def test_the_collector_writes_a_log_that_farm_reads(farm):
    def collect(**tools):
        for name, output in tools.items():
            farm.write(f"bin/{name.replace('_', '-')}", f"#!/bin/sh\necho '{output}'\n").chmod(0o755)
        command = [sys.executable, COLLECTOR, "log.csv", "--desktop=x11", "--period=0.1", "--samples=3", "--host=pc"]
        environment = os.environ | {"PATH": str(farm.folder / "bin")}
        return subprocess.run(command, cwd=farm.folder, env=environment, capture_output=True, text=True, check=False)

    assert "xprintidle" in collect().stderr
    assert collect(xprintidle=5, nvidia_smi="7, 2048").returncode == 0
    assert collect(xprintidle=9000).returncode == 0
    rows = [line.split(",") for line in (farm.folder / "log.csv").read_text().splitlines()[1:]]
    assert [row[3:] for row in rows] == 3 * [["7", "1", "", "2048"]] + 3 * [["7", "0", "", "2048"]]
    assert "6 samples of 1 host" in farm("owners", "log.csv").stdout


def test_the_model_of_more_hosts_than_a_file_may_hold_can_be_used(farm):
    rows = [f"{time},{'pc' * 400}{host},{CELLS['idle']}" for host in range(2600) for time in range(2)]
    farm.write("log.csv", "\n".join([HEADER, *rows]) + "\n")
    assert "they all share one" in farm("owners", "log.csv", "-o", "model.yaml").stderr
    simulated(farm, {"model": "model.yaml"}, hosts=2, duration="1min", replications=1)
