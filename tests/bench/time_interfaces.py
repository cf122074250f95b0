"""The section on Slurm sites, tuning, Python and the elastic policies."""

import datetime
import math
import random
import sys
from pathlib import Path
from typing import NamedTuple

from time_costs import log_of_users
from timing import FARM, Spec, cluster, print_costs, scratch_path, timed, write_spec


class Size(NamedTuple):
    jobs: int
    nodes: int
    users: int
    pending: int  # In the site's queue when it was exported.


SIZES = [Size(500, 4, 10, 10), Size(50_000, 64, 500, 500)]
EXPORTED_AT = datetime.datetime(2025, 3, 5, 12)
SLURM_CONF = """SchedulerType=sched/backfill
SelectType=select/cons_tres
PriorityType=priority/multifactor
PriorityWeightFairshare=10000
PriorityWeightAge=1000
NodeName=n[1-{nodes}] CPUs=64 RealMemory=512000 Gres=gpu:8
PartitionName=batch Nodes=ALL Default=YES MaxTime=2-00:00:00
"""
ORDER = """import farm

@farm.order
def least_area(job, view):
    return job.estimate * job.gpus
"""
STEPPING = """import farm

simulation = farm.Simulation("log.json")
while simulation.advance():
    for job in simulation.waiting:
        if not simulation.try_start(job):
            break
simulation.finish()
"""
COMMANDS = {
    "farm run on a site": "run site.json -o site.h5",
    "farm site check": "site check site",
    "farm forecast": "forecast site",
    "farm tune, 100 runs": "tune tune.json -o tuned.h5",
    "farm run, easy": "run log.json -o easy.h5",
    "farm run, a Python order": "run log.json -o order.h5 --plugin order.py --set policy=least_area+easy",
    **{
        f"farm run, {policy}": f"run elastic.json -o {policy}.h5 --set policy={policy}"
        for policy in ("optimus", "pollux", "sia", "gpu-aware-elastic")
    },
}
SCRIPTS = {
    "import farm": "import farm",
    "farm.run, easy": "import farm; farm.run('log.json', progress=False)",
    "farm.Simulation, in arrival order": STEPPING,
}


def date_at(seconds: float) -> str:
    return (EXPORTED_AT + datetime.timedelta(seconds=round(seconds))).isoformat()


def write_site(folder: Path, size: Size) -> None:
    """A log at a load of about 0.8, and then a full cluster with a queue."""
    draw = random.Random(1)

    def request() -> tuple[int, int, int, str]:
        """A user, a run time in seconds, a time limit in hours, and the resources."""
        gpus, seconds = draw.choice([1, 1, 1, 2, 4, 8]), min(math.ceil(draw.lognormvariate(8, 1.2)), 86_400)
        hours = next(hours for hours in (1, 4, 12, 48) if hours * 3600 > 1.5 * seconds)
        return draw.randrange(size.users), seconds, hours, f"cpu={4 * gpus},gres/gpu={gpus},node=1"

    gap = 2700 / size.nodes
    rows = ["JobID|User|Account|Partition|State|Submit|Eligible|Start|End|Timelimit|ReqTRES|AllocTRES"]
    for number in range(size.jobs):
        user, seconds, hours, tres = request()
        submit = (number + draw.random() - size.jobs) * gap - 86_400
        times = "|".join(map(date_at, (submit, submit, submit, submit + seconds)))
        rows.append(f"{number + 1}|u{user}|a{user % 20}|batch|COMPLETED|{times}|{hours}:00:00|{tres}|{tres}")
    queue = []
    for place in range(size.nodes + size.pending):
        user, _, hours, tres = request()
        state = "PENDING"
        if place < size.nodes:
            state, tres = f"RUNNING StartTime={date_at(-600)} NodeList=n{place + 1}", "cpu=32,gres/gpu=8,node=1"
        queue.append(
            f"JobId={size.jobs + place + 1} UserId=u{user}(1) Account=a{user % 20} Priority=5 JobState={state}\n"
            f"   TimeLimit={hours}:00:00 SubmitTime={date_at(-900)} EligibleTime={date_at(-900)}\n"
            f"   Partition=batch NumNodes=1 TRES={tres}\n"
        )
    folder.mkdir()
    (folder / "slurm.conf").write_text(SLURM_CONF.format(nodes=size.nodes))
    (folder / "jobs.txt").write_text("\n".join(rows) + "\n")
    (folder / "scontrol-job.txt").write_text("\n".join(queue))
    (folder / "taken-at.txt").write_text(date_at(0) + "\n")


def write_inputs(size: Size) -> Path:
    folder = scratch_path(f"interfaces-{size.jobs}")
    folder.mkdir()
    write_site(folder / "site", size)
    (folder / "order.py").write_text(ORDER)
    workload = {"trace": log_of_users(size.jobs, size.users), "load": 0.7}
    log: Spec = {"cluster": cluster(size.nodes), "workload": workload, "replications": 1, "policy": "easy"}
    weights = {f"policy.slurm.PriorityWeight{factor}": {"from": 0, "to": 100_000} for factor in ("Age", "JobSize")}
    specs: dict[str, Spec] = {
        "site": {"site": "site", "replications": 1},
        "tune": {"site": "site", "tune": {"metric": "wait_mean", "keys": weights, "budget": 100}},
        "log": log,
        "elastic": log | {"workload": workload | {"elastic": True}, "hardware": {"speeds": {"serial": 0.05}}},
    }
    for name, spec in specs.items():
        write_spec(spec, folder / f"{name}.json")
    return folder


def interfaces() -> None:
    """500 jobs on 32 GPUs and 50,000 on 512; the sites have 10 and 500 jobs pending."""
    folders = [write_inputs(size) for size in SIZES]

    def time_one(label: str, program: Path, *arguments: str) -> None:
        print_costs(label, lambda size: timed(*arguments, folder=folders[size], cpu_limit=60, program=program).cpu)

    for label, command in COMMANDS.items():
        time_one(label, FARM, *command.split())
    for label, script in SCRIPTS.items():
        time_one(label, Path(sys.executable), "-c", script)
