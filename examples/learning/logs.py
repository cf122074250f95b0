"""A job log in two halves: one to learn from, and a later one to be judged on."""

import argparse
from typing import Any

import farm
import numpy
import pandas


def made_up_log(jobs: int = 3000, users: int = 40) -> pandas.DataFrame:
    """Each user has a usual run time, and a habit of asking for more."""
    random = numpy.random.default_rng(1)
    usual, padding = random.lognormal(7.5, 1.2, users), random.lognormal(1.5, 1.0, users)
    user = random.integers(users, size=jobs)
    duration = (usual[user] * random.lognormal(0, 0.6, jobs)).round() + 1
    return pandas.DataFrame(
        {
            "arrival": random.exponential(300, jobs).cumsum().round(),
            "duration": duration,
            "estimate": 3600 * numpy.ceil(numpy.maximum(duration, usual[user] * padding[user]) / 3600),
            "gpus": random.choice([1, 2, 4, 8, 16], jobs, p=[0.5, 0.15, 0.15, 0.15, 0.05]),
            "user": [f"user{number}" for number in user],
        }
    )


def two_specs(purpose: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """For the earlier and the later half of the log that the command line names, or of the made-up one."""
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("trace", nargs="?", help="a log in any format that farm reads (default: a made-up one)")
    parser.add_argument("--nodes", type=int, default=8, help="of 8 GPUs each")
    parser.add_argument("--load", type=float, default=0.8)
    arguments = parser.parse_args()
    cluster = {"nodes": [{"count": arguments.nodes, "gpus": 8}]}
    whole = {"cluster": cluster, "workload": {"trace": arguments.trace or made_up_log()}, "record": {"jobs": "all"}}
    jobs = farm.run(whole, progress=False).jobs.query("measured == 1")
    log = jobs[["arrival", "duration", "estimate", "gpus", "user"]]
    earlier, later = (
        {"replications": 10, "cluster": cluster, "workload": {"trace": half, "load": arguments.load, "jitter": "10min"}}
        for half in (log[: len(log) // 2], log[len(log) // 2 :])
    )
    return earlier, later
