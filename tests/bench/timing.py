"""Runs build/farm, and says what it cost."""

import functools
import json
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import h5py

ROOT = Path(__file__).resolve().parents[2]
FARM = Path(os.environ.get("FARM_BINARY", ROOT / "build/farm")).resolve()
TRACES = Path(os.environ.get("FARM_TRACES", "traces")).resolve()

Spec = dict[str, Any]


class Failed(Exception):
    """With farm's message."""


class TimedOut(Failed):
    pass


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    jobs: float = 0

    @property
    def rate(self) -> float:
        return self.jobs / self.cpu

    def __str__(self) -> str:
        text = f"{self.cpu:7.2f} CPU s {self.wall:7.2f} s {self.megabytes:6.0f} MB"
        return f"{text} {self.rate / 1e6:6.2f}M jobs a CPU s" if self.jobs else text


def timed(*arguments: object, folder: Path, cpu_limit: int = 1000, program: Path = FARM) -> Cost:
    """One command. Its memory counts as at least that of this Python, which it starts as a copy of."""
    command = [str(part) for part in (program, *arguments)]
    environment = {**os.environ, "FARM_TRACES": str(TRACES), "PYTHONPATH": str(FARM.parent / "python")}
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log, env=environment)
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (cpu_limit, cpu_limit + 1))
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        cpu = usage.ru_utime + usage.ru_stime
        if process.returncode == -signal.SIGXCPU:
            raise TimedOut(f"over {cpu_limit} CPU s")
        if process.returncode != 0:
            log.seek(0)
            lines = log.read().splitlines() or [f"exit status {process.returncode}"]
            raise Failed(next((line for line in lines if "error:" in line or "replication" in line), lines[-1]))
    return Cost(cpu, wall, usage.ru_maxrss / 1024)


@functools.cache
def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def scratch_path(name: str) -> Path:
    """In a folder that lasts as long as this process."""
    return Path(scratch_folder().name, name)


def write_spec(spec: Spec, path: Path) -> Path:
    path.write_text(json.dumps(spec, default=str))
    return path


def measure(spec: Spec | Path, *options: str, threads: int = 1, cpu_limit: int = 1000) -> Cost:
    """`farm run` into a new file."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = spec if isinstance(spec, Path) else write_spec(spec, folder / "spec.json")
        cost = timed("run", path, "-o", "out.h5", "--threads", threads, *options, folder=folder, cpu_limit=cpu_limit)
        with h5py.File(folder / "out.h5") as file:
            counts = file["runs"].get("jobs")
            return cost._replace(jobs=0 if counts is None else sum(count for count in counts[:] if count > 0))


def said_by(*arguments: str) -> str:
    """All that a command prints, be it an answer or a refusal."""
    done = subprocess.run([FARM, *arguments], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def print_costs(label: str, seconds: Callable[[int], float], rows: int = 0) -> None:
    """`seconds` times the small input, 0, or the large one, 1."""
    try:
        small, large = seconds(0), seconds(1)
        rate = f" {rows / large / 1e6:6.2f}M rows a CPU s" if rows else ""
        print(f"{label:36}{small * 1e3:7.0f} CPU ms {large:7.2f} CPU s{rate}")
    except Failed as failure:
        print(f"{label:36}{failure}")


def report_untimed(listed: Iterable[str], covered: Iterable[str]) -> None:
    if missing := sorted(set(listed) - set(covered)):
        print(f"NOT TIMED: {', '.join(missing)}")


def cluster(count: int, gpus: int = 8) -> Spec:
    return {"nodes": [{"count": count, "gpus": gpus}]}


def sample(jobs: int = 20_000, nodes: int = 64, runs: int = 20, policy: str = "easy", load: float = 0.7) -> Spec:
    workload = {"jobs": jobs, "load": load, "mix": {"training": 0.7, "inference": 0.3}}
    return {"cluster": cluster(nodes), "workload": workload, "replications": runs, "policy": policy}
