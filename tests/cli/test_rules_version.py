"""Results change only together with `rules_version`, which keeps stored runs from being mixed with new ones.

Each spec under rules/ has its results beside it, a line a run. After raising the version, or to add runs or metrics,
store them again with: FARM_STORE_RULES=1 pytest tests/cli/test_rules_version.py
"""

import hashlib
import json
import os
import re
from pathlib import Path

import h5py
import pytest
from conftest import ROOT, Farm

FOLDER = Path(__file__).with_name("rules")
CASES = sorted(spec.stem for spec in FOLDER.glob("*.yaml"))
# For each effect, a case that has it and the setting that takes it away.
EFFECTS = {
    "AccountLimits": ("tenants", "qos.high.max_jobs_per_user=null"),
    "BlindEstimates": ("estimates", "workload.estimates=[given, history, exact]"),
    "Desktops": ("grid", "grid.link=lan"),
    "Draining": ("failures", "cluster.downtime.0.drain=false"),
    "ElasticMeter": ("gavel", "hardware.speeds=null"),
    "EnergyBound": ("power", "power.bound=false"),
    "EnergyMeter": ("power-limits", "power=null"),
    "ExactEstimates": ("estimates", "workload.estimates=[none, history, given]"),
    "Failures": ("failures", "failures=null"),
    "GoodputMeter": ("hardware", "hardware.sharing=1"),
    "HeldJobs": ("slurm", "workload.as_submitted=false"),
    "HistoryEstimates": ("estimates", "workload.estimates=[none, given, exact]"),
    "JobSpeeds": ("hardware", "workload.measured_on=A100"),
    "NoisyEstimates": ("estimates", "workload.estimate_noise=[1, 2]"),
    "NpuMeter": ("npus", "cluster.nodes.1.count=2"),
    "PeriodicCheckpoints": ("failures", "checkpoints=null"),
    "Power": ("power-limits", "power.cap=null"),
    "PowerBudget": ("power-limits", "power.budget=null"),
    "Profiles": ("profiles", "profiles.length_spread=1"),
    "ProjectMeter": ("npus", "projects=null"),
    "Qos": ("tenants", "qos.high.priority=0"),
    "Quotas": ("tenants", "projects.vision.borrowing_limit=null"),
    "Repartitioning": ("mig", "cluster.nodes.0.mig_change=0s"),
    "SharingSlowdown": ("hardware", "hardware.sharing=null"),
    "Topology": ("hardware", "cluster.topology=null"),
    "WaitTargetMeter": ("hardware", "workload.wait_target=null"),
}


def results_of(farm, case, *settings, jobs="all"):
    """The rules version, and by its labels each run's fingerprint, metrics, and hashes of its nodes and histograms."""
    options = [word for setting in ("replications=1", f"record.jobs={jobs}", *settings) for word in ("--set", setting)]
    path = farm.run(FOLDER / f"{case}.yaml", *options, "--overwrite", output=f"{case}.h5")
    table, runs = farm.table(path), {}
    assert (table.status == "ok").all(), table.error.max()
    with h5py.File(path) as file:
        metrics = [name for name, column in file["runs"].items() if "better" in column.attrs]
        labels = sorted({"policy", *(name for name, column in file["runs"].items() if "key" in column.attrs)})
        nodes = farm.table(path, "jobs").groupby("run").nodes.agg(" ".join) if jobs == "all" else {}
        for row, run in table.iterrows():
            counts = [histogram["counts"][row].round(6).tolist() for _, histogram in sorted(file["histograms"].items())]
            runs[" ".join(map(str, run[labels]))] = {
                "parts": re.findall(r"(?:^|\+)([\w-]+)", f"{run.policy}+{run.policy_resolved}"),
                "fingerprint": run.fingerprint,
                "nodes": digest(nodes.get(row)),
                "histograms": digest(counts),
                **{name: float(f"{value:.11g}") for name, value in run[metrics].dropna().items()},
            }
        return int(file.attrs["rules_version"]), runs


def digest(value):
    return hashlib.sha256(str(value).encode()).hexdigest()[:12]


def changes(stored, now):
    """What was stored, and is now otherwise."""
    return [
        f"{name} of {label}: {value} is now {now.get(label, {}).get(name)}"
        for label, run in stored.items()
        for name, value in run.items()
        if name != "parts" and now.get(label, {}).get(name) != pytest.approx(value, rel=1e-9)
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("rules"))
    return {case: results_of(farm, case) for case in CASES}


@pytest.mark.parametrize("case", CASES)
def test_stored_results_hold_for_this_rules_version(results, case):
    version, runs = results[case]
    path = FOLDER / f"{case}.jsonl"
    stored_version, *lines = map(json.loads, path.read_text().splitlines()) if path.exists() else [0]
    stored = dict(lines)
    if os.environ.get("FARM_STORE_RULES") and (version > stored_version or not changes(stored, runs)):
        stored_version = version
        stored = {label: {name: run[name] for name in run if name != "parts"} for label, run in runs.items()}
        path.write_text("".join(json.dumps(line) + "\n" for line in [version, *stored.items()]))

    assert not changes(stored, runs), "results have changed: raise rules_version"
    assert (stored_version, list(stored)) == (version, list(runs)), __doc__


@pytest.mark.parametrize("case", CASES)
def test_recording_jobs_changes_no_result(farm, results, case):
    _, unrecorded = results_of(farm, case, jobs="none")
    _, recorded = results[case]
    assert not [change for change in changes(recorded, unrecorded) if not change.startswith("nodes ")]


def listed(farm, topic):
    groups = json.loads(farm("list", topic, "--format", "json").stdout)[topic]
    return {entry["name"] for group in groups for entry in group["entries"]}


def test_every_part_has_a_case(farm, results):
    used = {part for _, runs in results.values() for run in runs.values() for part in run["parts"]}
    assert listed(farm, "policies") <= used


def test_every_metric_has_a_case(farm, results):
    reported = {name for _, runs in results.values() for run in runs.values() for name in run}
    by_project = {name.rpartition("_")[0] for name in reported if name.startswith("project_")}
    assert listed(farm, "metrics") <= reported | by_project


def test_every_effect_has_a_case():
    sources = "".join(path.read_text() for path in (ROOT / "engine").rglob("*.?pp"))
    assert set(re.findall(r"class (\w+) final : public Effect\b", sources)) == set(EFFECTS)


@pytest.mark.parametrize("effect", EFFECTS)
def test_an_effect_shapes_its_case(farm, results, effect):
    case, setting = EFFECTS[effect]
    _, without = results_of(farm, case, setting)
    assert list(without.values()) != list(results[case][1].values())
