"""Times build/farm through its command line, reading and writing included. Real traces are found under $FARM_TRACES.

usage: whole_process.py [SECTION...]

The sections are peer, costs, conservative, interfaces, policies, effects, overload, readers, commands, configs, scale,
site, runner and sweep; the default is all. site-tenth and sweep-tenth are quicker versions.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import simpy_model
from time_costs import conservative, costs
from time_inputs import commands, readers
from time_interfaces import interfaces
from time_large_site import site, site_tenth
from time_policies import effects, overload, policies
from timing import ROOT, TRACES, Failed, Spec, cluster, measure, sample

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
# The nodes of 8 GPUs that bring a log's load nearest to 0.8, or more if its largest job needs them.
ITP_NODES = [8, 13, 22, 77, 2, 14, 40, 10, 5, 2]
PHILLY_NODES = 182
HEADLINE_POLICIES = ["easy", "gpu-aware"]


def headline_logs() -> Iterator[tuple[str, Path, Spec]]:
    for log, processors in ARCHIVE_LOGS.items():
        yield f"{log} | {processors:,}", TRACES / f"swf/{log}.swf.gz", cluster(processors, 1)
    for number, nodes in enumerate(ITP_NODES, 1):
        trace = TRACES / f"microsoft_itp_2021/cluster{number:02}.csv"
        yield f"ITP {number:02} | {nodes} × 8", trace, cluster(nodes)
    yield f"Philly | {PHILLY_NODES} × 8", TRACES / "philly_2017_flat/philly_trace.csv", cluster(PHILLY_NODES)


def peer() -> None:
    """Times the rate of the SimPy model on KTH-SP2. The target is 25 on archive logs and 20 on GPU logs."""
    unit_log = TRACES / "swf/KTH-SP2.swf.gz"
    if not unit_log.exists():
        print(f"skipped: there is no {unit_log}; set FARM_TRACES")
        return
    unit_jobs = simpy_model.read_log(unit_log, 100)
    units, rates = [], []
    print("| Log | Cluster | `easy` | `gpu-aware` |\n|---|--:|--:|--:|")
    for label, trace, nodes in headline_logs():
        if not trace.exists():
            continue
        spec = {"cluster": nodes, "workload": {"trace": trace}, "policy": "easy"}
        spec["replications"] = round(5e6 / measure(spec | {"replications": 1}).jobs)
        # The machine's speed drifts, so each row is set against the latest few runs of the model.
        units += [simpy_model.simulate(unit_jobs, 100)[1] for _ in range(2)]
        row = [measure(spec | {"policy": policy}).rate for policy in HEADLINE_POLICIES]
        rates += row
        print(f"| {label} | {' | '.join(f'{rate / statistics.median(units[-6:]):.1f}' for rate in row)} |")
    print(f"SimPy made {statistics.median(units):,.0f} jobs a CPU s, and farm {min(rates):,.0f} to {max(rates):,.0f}.")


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
    runs = [measure(tiny, threads=2) for _ in range(11)]
    wall, cpu = (statistics.median(times) * 1e3 for times in zip(*((c.wall, c.cpu) for c in runs), strict=True))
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
        costs,
        conservative,
        interfaces,
        policies,
        effects,
        overload,
        readers,
        commands,
        configs,
        scale,
        site,
        runner,
        sweep,
    ]
    sections = {section.__name__: section for section in usual}
    wanted = sys.argv[1:] or list(sections)
    sections |= {"site-tenth": site_tenth, "sweep-tenth": sweep_tenth}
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
