"""The sections on policies and effects. They take their names from `farm list`."""

import functools
import itertools
import json
import math
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Failed, Spec, TimedOut, measure, report_untimed, said_by, scratch_path, write_spec

WHOLE_GPUS = {1: 50, 2: 14, 3: 3, 4: 14, 8: 12, 16: 5, 32: 2}
WITH_SHARES = {0.1: 8, 0.25: 12, 0.33: 8, 0.5: 14, 0.7: 8, 1: 34, 2: 6, 4: 5, 8: 4, 16: 1}
TASKS = {1: 1}
NODE = {"name": "all", "gpus": 8, "model": "A100", "gpu_memory": "80GiB", "cpus": 96}

# What a part may need beyond a plain cluster.
SETTINGS: dict[str, Spec] = {
    "plain": {},
    "power": {"power": {"variation": {"speed": {}}}},
    "grid": {
        "grid": {
            "owners": {"states": {"away": {"length": {"exponential": "2h"}}, "in": {"gpu": "busy", "length": 600}}}
        }
    },
}
EFFECTS: dict[str, Spec] = {
    "none": {},
    "topology": {"cluster": {"topology": {"nodes_per_rack": [4], "racks_per_group": [4]}}},
    "downtime": {"cluster": {"downtime": [{"start": "1h", "duration": "1h", "every": "6h", "nodes": 1}]}},
    "drain": {"cluster": {"downtime": [{"start": "1d", "duration": "1h", "every": "7d"}]}},
    "mig": {"node": {"mig": "on-demand"}},
    "prices": {"node": {"price": 20}},
    "model speeds": {"workload": {"measured_on": "V100"}},
    "predicted estimates": {"workload": {"estimates": "history"}},
    "sharing slowdown": {"hardware": {"sharing": 1.4}},
    "quotas": {"projects": {"others": {"share": 1}, "p0": {"quota": 16}, "p1": {"quota": 16}}},
    "qos": {"qos": {"others": {"max_jobs_per_user": 40}}},
    "failures": {"failures": {"node_rate": 100, "device_rate": 10, "repair": "1h"}},
    "checkpoints": {"checkpoints": {"interval": "30min", "cost": "1min"}},
    "power": SETTINGS["power"],
    "power cap": {"power": {"gpu_intensity": 0.9, "cap": {"watts": 300, "split": "equal-speed"}}},
    "power budget": {"power": {"budget": 1e9}},
    "desktop grid": SETTINGS["grid"],
    "job records": {"record": {"jobs": "all"}},
}
OTHER_KEYS = {"name", "seed", "replications", "sources", "policy", "sweep", "variants", "exclude", "tune"}


def job_log(jobs: int, sizes: dict[float, int] | dict[int, int]) -> Path:
    """Made-up jobs of 40 users in 6 projects, unlike any preset."""
    path = scratch_path(f"{jobs}-{len(sizes)}.csv")
    if not path.exists():
        draw = random.Random(1)
        rows, arrival = ["arrival,duration,gpus,priority,user,project"], 0.0
        for gpus in draw.choices(list(sizes), list(sizes.values()), k=jobs):
            arrival += draw.expovariate(1 / 60)
            user, seconds = draw.randrange(40), 1 + draw.lognormvariate(math.log(1200), 1.3)
            rows.append(f"{arrival:.3f},{seconds:.0f},{gpus},{draw.randrange(3)},u{user},p{user % 6}")
        path.write_text("\n".join(rows))
    return path


def replay(policy: str, changes: Spec, jobs: int, nodes: int, load: float, shares: bool = True) -> Spec:
    """A replay has no probe. `changes` add to the spec, and under `node` to its one group of nodes."""
    node = NODE | {"count": nodes} | changes.get("node", {})
    trace = job_log(jobs, WITH_SHARES if shares else WHOLE_GPUS)
    if "grid" in changes:
        node, trace = {"count": 8 * nodes, "gpus": 1}, job_log(jobs, TASKS)
    spec = {key: value for key, value in changes.items() if key != "node"} | {"policy": policy}
    spec["cluster"] = {"nodes": [node]} | changes.get("cluster", {})
    spec["workload"] = {"trace": trace, "load": load} | changes.get("workload", {})
    return spec


def small_sample(policy: str, changes: Spec) -> Spec:
    """30 runs of 100 jobs on 32 GPUs, with their probe."""
    spec = replay(policy, changes, 2000, 4, 0.5)
    spec["workload"] |= {"mode": "sample", "jobs": 100}
    return spec


@functools.cache
def listing(topic: str) -> dict[str, dict[str, str]]:
    """Each entry by its name, with the title of its group."""
    groups = json.loads(said_by("list", topic, "--format", "json"))[topic]
    return {entry["name"]: {**entry, "group": group["title"]} for group in groups for entry in group["entries"]}


def kinds() -> dict[str, str]:
    return {name: part["kind"] for name, part in listing("policies").items()}


@functools.cache
def setting_of(part: str) -> str:
    """The one that the part is meant for, or else the first in which farm accepts it."""
    if listing("policies")[part]["group"] == "Desktop grids":
        return "grid"
    with tempfile.TemporaryDirectory() as folder:
        spec = write_spec(replay(part, {}, 200, 4, 0.5), Path(folder, "spec.json"))
        if needs := re.search(r"nothing to go by without (\w+)", said_by("run", str(spec), "--dry-run")):
            return needs[1]
    for name, changes in SETTINGS.items():
        try:
            measure(replay(part, changes, 200, 4, 0.5))
            return name
        except Failed:
            continue
    return "plain"


@functools.cache
def start_up() -> float:
    return min(measure(replay("fifo", {}, 200, 4, 0.5)).cpu for _ in range(5))


def microseconds_a_job(spec: Spec, *options: str, cpu_limit: int) -> float:
    cost = measure(spec, *options, cpu_limit=cpu_limit)
    return max(cost.cpu - start_up(), 0.001) / cost.jobs * 1e6


def print_small_and_large(label: str, policy: str, changes: Spec) -> None:
    try:
        small = measure(small_sample(policy, changes), cpu_limit=10).cpu
        large = microseconds_a_job(replay(policy, changes, 50_000, 128, 0.8), cpu_limit=10)
        print(f"{label:36}{small * 1e3:7.0f} CPU ms {large:8.1f} us a job")
    except Failed as failure:
        print(f"{label:36}{failure}")


def policies() -> None:
    """Each part in place of easy's own: 30 runs of 100 jobs with their probe, and 50,000 jobs on 1,024 GPUs."""
    for name, kind in kinds().items():
        policy = name if kind in ("admission", "whole") else f"easy+{name}"
        print_small_and_large(policy, policy, SETTINGS[setting_of(name)])


def effects() -> None:
    """Each effect under easy: 30 runs of 100 jobs with their probe, and 50,000 jobs on 1,024 GPUs."""
    for name, changes in EFFECTS.items():
        print_small_and_large(name, "easy", changes)
    sections = {key["group"] for key in listing("keys").values()}
    report_untimed(sections - OTHER_KEYS, itertools.chain(*EFFECTS.values()))


def covering_set() -> Iterator[list[str]]:
    """The wholes, and every pair among order, admission and preemption. Each placement comes several times."""
    orders, admissions, placements, preemptions, wholes = (
        [name for name, kind in kinds().items() if kind == wanted]
        for wanted in ("order", "admission", "placement", "preemption", "whole")
    )
    yield from ([whole] for whole in wholes)
    yield from (["easy", placement] for placement in placements)
    yield from ([admission] for admission in admissions)
    turns = itertools.cycle(name for name in placements if setting_of(name) != "grid")
    choices: list[list[str]] = [[], *([preemption] for preemption in preemptions)]
    for (row, order), (column, admission) in itertools.product(enumerate(orders), enumerate(admissions)):
        yield [order, admission, next(turns), *choices[(row + column) % len(choices)]]


def overload() -> None:
    """Three times the load that 128 GPUs can take. Microseconds a job at 1,500 and 6,000 jobs, where over 20."""
    cpu_limit, cheap, steep = 6, 20, 2.5
    verdicts = {"cheap": 0, "dear": 0, "CLIFF": 0, "refused": 0}
    for parts, shares in itertools.product(covering_set(), (False, True)):
        changes = {key: value for part in parts for key, value in SETTINGS[setting_of(part)].items()}
        depth = ["--set", "policy.conservative.depth=16"] if "conservative" in parts else []
        policy, costs = "+".join(parts), []
        try:
            for jobs in (1500, 6000):
                spec = replay(policy, changes, jobs, 16, 3, shares)
                costs.append(microseconds_a_job(spec, *depth, cpu_limit=cpu_limit))
            verdict = "cheap" if costs[1] < cheap else "dear" if costs[1] < steep * costs[0] else "CLIFF"
            remark = verdict
        except Failed as failure:
            verdict, remark = (
                ("CLIFF", f"CLIFF: {failure}") if isinstance(failure, TimedOut) else ("refused", str(failure))
            )
        verdicts[verdict] += 1
        if verdict != "cheap":
            figures = "".join(f"{cost:8.1f}" for cost in costs)
            print(f"{policy:60}{'shares' if shares else 'whole GPUs':11}{figures:17}{remark}")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    print(f"A cliff costs {steep} times as much a job at four times the queue, or takes over {cpu_limit} CPU s.")
    print("conservative runs with depth 16, as without it a cliff is to be expected.")
