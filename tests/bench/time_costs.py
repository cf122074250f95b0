"""The sections on what the policies of real sites cost beside EASY, and how that grows with size."""

import functools
import math
import random
from pathlib import Path

from timing import TRACES, Failed, Spec, cluster, measure, scratch_path

FAIR_SHARE = {"slurm": {"PriorityWeightFairshare": 10_000, "PriorityWeightAge": 1000}}
# The most that each should cost, in times EASY.
TARGETS = {
    "slurm": 40,
    "srtf": 8,
    "sjf+easy+preempt": 8,
    "multifactor+easy": 5,
    "fair-share+easy": 3,
    "drf+easy": 3,
    "conservative": None,
}
SIZES = {1: 55, 2: 12, 4: 12, 8: 12, 16: 6, 32: 3}
CPU_LIMIT = 30


@functools.cache
def log_of_users(jobs: int, users: int) -> Path:
    """Made-up jobs whose estimates are up to four times too long. The user of rank r sends a share of 1 / sqrt(r)."""
    draw = random.Random(1)
    sizes = draw.choices(list(SIZES), list(SIZES.values()), k=jobs)
    senders = random.Random(2).choices(range(users), [(rank + 1) ** -0.5 for rank in range(users)], k=jobs)
    rows, arrival = ["arrival,duration,estimate,gpus,user,project"], 0.0
    for gpus, user in zip(sizes, senders, strict=True):
        arrival += draw.expovariate(1 / 90)
        seconds = math.ceil(draw.lognormvariate(math.log(3000), 1.3))
        rows.append(f"{arrival:.0f},{seconds},{math.ceil(seconds * draw.uniform(1, 4))},{gpus},u{user},p{user // 10}")
    path = scratch_path(f"{jobs}-jobs-{users}-users.csv")
    path.write_text("\n".join(rows))
    return path


def replay(policy: str, jobs: int, nodes: int, load: float, users: int) -> Spec:
    workload = {"trace": log_of_users(jobs, users), "load": load}
    return {"cluster": cluster(nodes), "workload": workload, "policy": FAIR_SHARE if policy == "slurm" else policy}


@functools.cache
def easy_and_overhead(jobs: int, nodes: int, load: float, users: int) -> tuple[float, float]:
    """The CPU seconds of one run of EASY, and those of starting up and reading."""
    spec, more = replay("easy", jobs, nodes, load, users), 2_000_000 // jobs
    one, many = (measure(spec | {"replications": count}).cpu for count in (1, 1 + more))
    return (many - one) / more, one - (many - one) / more


@functools.cache
def run_seconds(policy: str, jobs: int = 100_000, nodes: int = 64, load: float = 0.9, users: int = 2000) -> float:
    """The CPU seconds of one run, without starting up and reading. NaN if it takes too long."""
    easy, overhead = easy_and_overhead(jobs, nodes, load, users)
    if policy == "easy":
        return easy
    spec = replay(policy, jobs, nodes, load, users)
    try:
        first = measure(spec | {"replications": 1}, cpu_limit=CPU_LIMIT).cpu - overhead
    except Failed:
        return math.nan
    runs = round(0.5 / max(first, easy))
    return first if runs < 2 else (measure(spec | {"replications": runs}).cpu - overhead) / runs


def costs() -> None:
    """CPU time over EASY's for 100,000 jobs of 2,000 users, and growth from a tenth of the jobs and nodes."""
    heads = ["512 GPUs", "5,120 GPUs", "target", "growth", "growth", "2,000 users"]
    print(f"{'':20}" + "".join(f"{head:>13}" for head in heads))
    print(f"{'':20}" + "".join(f"{head:>13}" for head in ["load 0.9", "load 1", "", "load 0.9", "load 1", "over 20"]))
    for policy, target in {"easy": None, **TARGETS}.items():
        figures = [
            run_seconds(policy) / run_seconds("easy"),
            run_seconds(policy, nodes=640, load=1) / run_seconds("easy", nodes=640, load=1),
            target or math.nan,
            *(run_seconds(policy, nodes=640, load=load) / run_seconds(policy, 10_000, load=load) for load in (0.9, 1)),
            run_seconds(policy) / run_seconds(policy, users=20),
        ]
        print(f"{policy:20}" + "".join(f"{'-':>13}" if math.isnan(one) else f"{one:13.1f}" for one in figures))
    print(f"The target for growth is 15. A dash is no target, or a run of over {CPU_LIMIT} CPU s.")


def conservative() -> None:
    """One run of exact conservative backfilling on Alibaba's pods, which share the 32 GPUs of four nodes."""
    trace = TRACES / "alibaba_2023/openb_pod_list_default.csv"
    if not trace.exists():
        print(f"skipped: there is no {trace}; set FARM_TRACES")
        return
    nodes = {"nodes": [{"count": 4, "gpus": 8, "cpus": 128, "memory": "768GiB"}]}
    for load in (0.6, 0.8):
        spec = {"cluster": nodes, "workload": {"trace": trace, "from": "115d", "load": load}, "policy": "conservative"}
        print(f"{f'load {load}':36}{measure(spec | {'replications': 1})}")
