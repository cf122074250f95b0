"""Times build/farm through its command line, reading and writing included. Real traces are found under $FARM_TRACES.

usage: whole_process.py [SECTION...]

The sections are peer, policies, effects, overload, readers, commands, configs, scale, runner and sweep; the default
is all. sweep-tenth is a quicker sweep.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import simpy_model
from time_inputs import commands, readers
from time_policies import effects, overload, policies
from timing import ROOT, TRACES, Cost, Failed, Spec, cluster, measure, sample

ARCHIVE_LOGS = {
    "KTH-SP2": 100,
    "NASA-iPSC": 128,
    "HPC2N": 240,
    "Lublin-256": 256,
    "CTC-SP2": 338,
    "SDSC-BLUE": 1152,
    "UniLu-Gaia": 2004,
    "CEA-Curie": 80_640,
    "ANL-Intrepid": 163_840,
}
# An ITP cluster, its nodes of 8 GPUs, the policy, and the target in times SimPy. 25 nodes leave thousands waiting.
GPU_LOGS = [("04", 77, "easy", 20), ("07", 40, "easy", 20), ("04", 77, "gpu-aware", 20), ("04", 25, "easy", 10)]


def replay(trace: Path, nodes: Spec, policy: str) -> Cost:
    """Enough replications for about five million jobs."""
    spec = {"cluster": nodes, "workload": {"trace": trace}, "policy": policy}
    return measure({**spec, "replications": round(5e6 / measure(spec).jobs)})


def peer() -> None:
    """Against the SimPy model running EASY on KTH-SP2."""
    unit_log = TRACES / "swf/KTH-SP2.swf.gz"
    if not unit_log.exists():
        print(f"skipped: there is no {unit_log}; set FARM_TRACES")
        return
    jobs = simpy_model.read_log(unit_log, 100)
    unit = statistics.median(simpy_model.simulate(jobs, 100)[1] for _ in range(5))
    print(f"{'SimPy, easy on KTH-SP2':36}{unit:,.0f} jobs a CPU s")
    cases = [(f"swf/{log}.swf.gz", cluster(size, 1), "easy", 25) for log, size in ARCHIVE_LOGS.items()]
    cases += [(f"microsoft_itp_2021/cluster{log}.csv", cluster(size), part, aim) for log, size, part, aim in GPU_LOGS]
    for name, nodes, policy, target in cases:
        if (TRACES / name).exists():
            cost = replay(TRACES / name, nodes, policy)
            label = f"{policy} on {Path(name).name.split('.')[0]}, {nodes['nodes'][0]['count']}"
            print(f"{label:36}{cost} {cost.rate / unit:5.1f}x SimPy (target {target})")


def configs() -> None:
    """Every ready spec with two replications, and so with all its probes, on two threads."""
    for path in sorted(ROOT.glob("configs/**/*.yaml")):
        try:
            print(f"{path.name:36}{measure(path, '--set', 'replications=2', threads=2, cpu_limit=60)}")
        except Failed as failure:
            print(f"{path.name:36}skipped: {failure}")


def scale() -> None:
    """Tenfold steps in jobs, nodes, runs and queue depth."""
    for jobs in (100_000, 1_000_000, 10_000_000):
        print(f"{f'{jobs:,} jobs on 100,000 GPUs':36}{measure(sample(jobs, 12_500, runs=1))}")
    for nodes in (125, 1250):
        print(f"{f'1,000,000 jobs on {nodes * 8:,} GPUs':36}{measure(sample(1_000_000, nodes, runs=1))}")
    for runs in (1000, 10_000):
        print(f"{f'{runs:,} runs of 2,000 jobs':36}{measure(sample(2000, runs=runs))}")
    for jobs in (10_000, 100_000, 1_000_000):
        spec = sample(runs=1) | {"workload": {"mode": "batch", "jobs": jobs, "mix": {"training": 1}}}
        print(f"{f'{jobs:,} jobs waiting at once':36}{measure(spec)}")


def runner() -> None:
    """Start-up and threads."""
    tiny = {"cluster": cluster(4), "workload": {"jobs": 100, "load": 0.5, "mix": "training"}, "policy": "easy"}
    costs = [measure(tiny, threads=2) for _ in range(11)]
    wall, cpu = (statistics.median(times) * 1e3 for times in zip(*((c.wall, c.cpu) for c in costs), strict=True))
    print(f"{'30 runs of 100 jobs':36}{wall:.0f} ms (target 50), {cpu:.0f} CPU ms")
    one, two = (measure(sample(runs=300), threads=threads).wall for threads in (1, 2))
    print(f"{'two threads over one':36}{one / two:.2f}x")


def sweep(runs: int = 100_000) -> None:
    """Runs of 2,000 jobs, and as many with next to no jobs: all that is left is set-up, saving and the summary."""
    whole = measure(sample(2000, runs=runs), threads=2)
    empty = measure(sample(3, runs=runs, load=0.001), threads=2)
    print(f"{f'{runs:,} runs of 2,000 jobs':36}{whole}")
    print(f"{f'{runs:,} runs of 3 jobs':36}{empty}")
    print(f"{'outside the simulations':36}at most {empty.cpu / whole.cpu:.1%} of the CPU time (target 20%)")


def sweep_tenth() -> None:
    """The section sweep, at a tenth of its size."""
    sweep(10_000)


def main() -> None:
    usual: list[Callable[[], None]] = [
        peer,
        policies,
        effects,
        overload,
        readers,
        commands,
        configs,
        scale,
        runner,
        sweep,
    ]
    sections = {section.__name__: section for section in usual}
    wanted = sys.argv[1:] or list(sections)
    sections["sweep-tenth"] = sweep_tenth
    if not set(wanted) <= set(sections):
        sys.exit(__doc__)
    if len(wanted) > 1:
        # A command's memory counts as at least this process's, so no section may inherit another's.
        for name in wanted:
            subprocess.run([sys.executable, "-B", __file__, name], check=True)
        return
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
    print(f"\n{wanted[0]}: {sections[wanted[0]].__doc__}")
    sections[wanted[0]]()


if __name__ == "__main__":
    main()
