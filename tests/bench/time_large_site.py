"""The sections on a large Slurm site, which is made up from a seed."""

import math
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import h5py
from timing import Spec, timed, write_spec

YEAR = 365 * 86400
JOBS_A_YEAR = 2_000_000
USERS = 2000
CORES = 64
LOAD = 0.85
TIME_LIMITS = [hours * 3600 for hours in (1, 2, 4, 8, 12, 24, 48, 96, 168)]

# Count, GPUs, GiB and partitions of each group of nodes.
NODES = [
    (400, 0, 256, ["batch", "short"]),
    (200, 0, 256, ["batch", "long"]),
    (240, 0, 256, ["wide"]),
    (40, 0, 1024, ["bigmem"]),
    (60, 4, 512, ["gpu", "gpu-short"]),
    (10, 0, 256, ["debug"]),
    (25, 0, 256, ["lab-a"]),
    (25, 0, 256, ["lab-b"]),
]


class Partition(NamedTuple):
    job_share: float
    nodes_used: float  # How many nodes its jobs would keep busy at load 1.
    most_hours: int
    cores: dict[int, int]  # The weight of each size. A job has a GPU for every 16 cores where the nodes have GPUs.


SMALL = {1: 35, 2: 8, 4: 15, 8: 14, 16: 12, 32: 8, 64: 8}
PARTITIONS = {
    "batch": Partition(0.52, 480, 48, SMALL | {128: 4, 256: 3, 512: 1}),
    "short": Partition(0.22, 20, 4, SMALL),
    "long": Partition(0.04, 100, 168, SMALL),
    "wide": Partition(0.02, 240, 48, {128: 30, 256: 30, 512: 20, 1024: 12, 2048: 6, 4096: 2}),
    "bigmem": Partition(0.03, 40, 96, SMALL),
    "gpu": Partition(0.05, 55, 48, {16: 65, 32: 15, 64: 15, 128: 4, 256: 1}),
    "gpu-short": Partition(0.03, 5, 4, {16: 80, 32: 15, 64: 5}),
    "debug": Partition(0.04, 2, 1, SMALL),
    "lab-a": Partition(0.025, 25, 168, SMALL),
    "lab-b": Partition(0.025, 25, 168, SMALL),
}


class Job(NamedTuple):
    arrival: float
    length: float  # Its run time, in a unit of its partition.
    usual_length: float  # That of its campaign.
    cores: int
    user: int


def campaigns(draw: random.Random, partition: Partition, seconds: float) -> Iterator[Job]:
    """Most submissions are single jobs, but most jobs come in campaigns of up to 500 like ones."""
    left = round(JOBS_A_YEAR * partition.job_share * seconds / YEAR)
    while left > 0:
        (cores,) = draw.choices(list(partition.cores), list(partition.cores.values()))
        count = min(int(draw.paretovariate(0.8)), max(2000 // max(cores, 4), 1), left)
        arrival, user = draw.uniform(0, seconds), int(USERS * draw.random() ** 2)
        usual = draw.lognormvariate(0, 1)
        for place in range(count):
            yield Job(arrival + place, usual * draw.lognormvariate(0, 0.5), usual, cores, user)
        left -= count


def rows_of(name: str, draw: random.Random, seconds: float) -> Iterator[tuple[float, str]]:
    """Run times are scaled to the partition's load, and a time limit is the round one above thrice the usual time."""
    partition = PARTITIONS[name]
    jobs = list(campaigns(draw, partition, seconds))
    most = partition.most_hours * 3600
    limits = [limit for limit in TIME_LIMITS if limit <= most]
    unit = 3600.0
    for _ in range(6):
        used = sum(job.cores * min(job.length * unit, most) for job in jobs)
        unit *= LOAD * partition.nodes_used * CORES * seconds / used
    for job in jobs:
        limit = next((limit for limit in limits if limit >= 3 * job.usual_length * unit), most)
        duration = min(math.ceil(job.length * unit), limit)
        gpus = job.cores // 16 if name.startswith("gpu") else 0
        memory = job.cores * (16 if name == "bigmem" else (2, 4, 4)[job.user % 3])
        request = f"{gpus},{job.cores},{memory}GiB,{math.ceil(job.cores / CORES)},{name}"
        owner = f"u{job.user},p{job.user % 200},{'high' if job.user % 20 == 7 else 'normal'}"
        yield job.arrival, f"{job.arrival:.0f},{duration},{limit},{request},{owner}\n"


def write_site(folder: Path, years: float, seed: int = 1) -> Spec:
    draw = random.Random(seed)
    rows = sorted(row for name in PARTITIONS for row in rows_of(name, draw, years * YEAR))
    with (folder / "jobs.csv").open("w") as log:
        log.write("arrival,duration,estimate,gpus,cpus,memory,workers,pool,user,project,qos\n")
        log.writelines(text for _, text in rows)
    nodes = [
        {"count": count, "gpus": gpus, "cpus": CORES, "memory": f"{memory}GiB", "pools": pools}
        for count, gpus, memory, pools in NODES
    ]
    weights = {"PriorityWeightFairshare": 10_000, "PriorityWeightAge": 1000, "PriorityWeightQOS": 2000}
    return {
        "cluster": {"nodes": nodes},
        "workload": {"trace": folder / "jobs.csv", "cpu_jobs": "measure"},
        "partitions": {name: {"max_time": f"{partition.most_hours}h"} for name, partition in PARTITIONS.items()},
        "projects": {"others": {"grp_tres": "cpu=8192"}},
        "qos": {
            "normal": {"max_jobs_per_user": 100, "max_tres_per_user": "cpu=4096,gres/gpu=32"},
            "high": {"priority": 10, "max_jobs_per_user": 20},
        },
        "policy": {"slurm": weights},
        "replications": 1,
    }


def site(years: float = 1) -> None:
    """A year of 2 million mostly-CPU jobs under slurm: 1,000 nodes, 2,000 users, 10 partitions, fair share, limits."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # The log's memory must not count as farm's.
            spec = write_spec(apart.submit(write_site, folder, years).result(), folder / "spec.json")
        cost = timed("run", spec, "-o", "out.h5", "--threads", 1, folder=folder)
        with h5py.File(folder / "out.h5") as file:
            jobs, wait = file["runs/jobs"][0], file["runs/wait_mean"][0]
    waiting = wait * JOBS_A_YEAR / YEAR  # By Little's law.
    print(f"{f'{jobs:,.0f} jobs, {waiting:,.0f} waiting':36}{cost} (target for a year: 60 CPU s, 1,000 MB)")


def site_tenth() -> None:
    """The section site, for a tenth of its year."""
    site(0.1)
