"""The sections on readers and commands. They ask farm which there are."""

import datetime
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import ROOT, print_costs, report_untimed, said_by, sample, timed, write_spec

# A format's header and row, with fields that `made_up_rows` fills.
FORMATS = {
    "csv": ("id,arrival,duration,gpus,gpu_memory,estimate,user", "job{n},{t}.25,{d},{g},16GiB,2h,u{u}"),
    "swf": ("; Version: 2.2", "{n} {t} 10 {d} {g} -1 -1 {g} 900000 -1 1 {u} 2 -1 -1 -1 -1 -1"),
    "itp": ("job_id,submission_time,duration,num_gpu", "{n:08x}-c300-9a4f-c3cd-dc2cc0935548,{t},{d},{g}"),
    "philly": (
        "[",
        '{{"status": "Pass", "vc": "v{u}", "jobid": "j{n}", "attempts": [{{"start_time": "{date}", "end_time": "{end}",'
        ' "detail": [{{"ip": "m47", "gpus": ["gpu0", "gpu1"]}}]}}], "submitted_time": "{date}", "user": "u{u}"}},',
    ),
    "flat": ("#job id,arrival time (sec),topology,shape,size,duration (sec)", "{n},{t}.0,CLOS,{g},{g},{d}.0"),
    "helios": (
        "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue",
        "{n},u{u},vc1,{g},{g},1,COMPLETED,{date},{date},{end},{d},0",
    ),
    "acme": (
        "job_id,user,node_num,gpu_num,cpu_num,type,state,submit_time,start_time,end_time,duration,queue,gpu_time",
        "{n},u{u},1,{g},16,Other,COMPLETED,{date}+08:00,{date}+08:00,{end}+08:00,{d},0,{d}.0",
    ),
    "alibaba-pai": (
        "job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,plan_mem,plan_gpu,gpu_type",
        "{n:024x},worker,{g}.0,Terminated,{t}.0,{e}.0,600.0,29.296875,50.0,T4",
    ),
    "alibaba-2023": (
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time",
        "pod-{n},12000,16384,{g},1000,,LS,Running,{t},{e},{t}",
    ),
    "alibaba-2025": (
        "instance_sn,role,app_name,cpu_request,cpu_limit,gpu_request,gpu_limit,rdma_request,rdma_limit,memory_request,"
        "memory_limit,disk_request,disk_limit,max_instance_per_node,creation_time,scheduled_time,deletion_time",
        "instance_{n},HN,app_{u},12,12,1,1,25,25,120.0,120.0,640.0,800.0,8,{t},{t},{e}",
    ),
    "alibaba-spot": (
        "job_name,organization,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration,job_type",
        "{n},{u},A10,20,1,{g},{t},{d},Spot",
    ),
    "alibaba-genai": (
        "gmt_create,predict_type,predict_status,exec_time_seconds,groupId,prompt_length,negative_prompt_length,"
        "num_images_per_prompt,num_inference_steps,checkpoint_model_version_id,num_lora",
        "{date},TXT_2_IMG,SUCCEED,{d}.0,G{u},63.0,26.0,{g}.0,30.0,M0000,0",
    ),
    "lingjun": (
        "job_name,gmt_job_submitted,gmt_job_running,gmt_job_finished,gmt_job_stopped,workspace_name,model",
        "job{n},{date},{date},{end},,w{u},gpt",
    ),
    "supercloud": (
        "id_job,id_user,nodes_alloc,cpus_req,mem_req,partition,priority,state,timelimit,time_submit,time_start,"
        "time_end,tres_alloc,tres_req,job_type",
        '{n},{u},1,20,170000,normal,10239,3,14400,{t},{t},{e},"1=20,2=170000,4=1,1002={g}","1=20,1002={g}",OTHER',
    ),
    "sacct": (
        "JobID|Partition|Account|User|Submit|Start|End|State|NNodes|AllocTRES|Timelimit",
        "{n}|gpu|a1|u{u}|{date}|{date}|{end}|COMPLETED|1|cpu=12,gres/gpu={g},mem=31000M,node=1|37-14:00:00",
    ),
}
LINGJUN_WORKERS = ("job_name,worker_name,replica_type,RES", 'job{n},w{n},worker,"{{""nvidia.com/gpu"": ""{g}""}}"')


def made_up_rows(count: int) -> Iterator[dict[str, object]]:
    draw = random.Random(1)
    origin = datetime.datetime(2024, 1, 1)
    for number in range(1, count + 1):
        arrival, seconds = 5 * number, 1 + draw.randrange(1 << draw.randrange(16))
        date, end = (str(origin + datetime.timedelta(seconds=time)) for time in (arrival, arrival + seconds))
        fields = {"n": number, "t": arrival, "d": seconds, "e": arrival + seconds, "date": date, "end": end}
        yield fields | {"g": 1 << draw.randrange(4), "u": draw.randrange(300)}


def write_table(path: Path, layout: tuple[str, str], rows: list[dict[str, object]]) -> Path:
    header, row = layout
    text = "\n".join([header, *map(row.format_map, rows)])
    path.write_text(text.removesuffix(",") + "]" if header == "[" else text + "\n")
    return path


def readers() -> None:
    """farm trace on 100 and 200,000 made-up rows of each format, and the readers of other files."""
    large = list(made_up_rows(200_000))
    sizes = (large[:100], large)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def time_reader(label: str, layout: tuple[str, str], *command: object) -> None:
            def seconds(size: int) -> float:
                write_table(folder / "table", layout, sizes[size])
                if "workers" in command:
                    write_table(folder / "workers", LINGJUN_WORKERS, sizes[size])
                return timed(*command, folder=folder).cpu

            print_costs(label, seconds, len(large))

        for label, layout in FORMATS.items():
            others = ["workers"] if label == "lingjun" else []
            time_reader(label, layout, "trace", "table", *others, "--format", "json", "--set", f"format={label}")
        spec = write_spec({"workload": {"mode": "batch", "jobs": 1, "mix": "training"}}, folder / "spec.json")
        read_only = ("status", spec, "--set")
        nodes = (*read_only, "cluster.nodes=[{count: 16, gpus: 8, model: A100}]")
        time_reader("node list", ("name,gpus,cpus,model", "n{n},8,96,A100"), *read_only, "cluster.file=table")
        time_reader("fault log", ("node,start,end", "{g},{t},{e}"), *nodes, "--set", "failures.trace=table")
        measured = ("--set", "power.variation.gpu.file=table")
        time_reader("chip measurements", ("device,value", "{u},2{u:03}"), *nodes, *measured)
        time_reader("activity log", ("time,cpu_percent,gpu_percent,input", "{t},{g}0,{g},0"), "owners", "table")
    refusal = said_by("trace", str(ROOT / "configs/made-up-jobs.csv"), "--set", "format=unlisted")
    report_untimed(refusal.split("choose from:")[1].replace(",", " ").split(), FORMATS)


# In an order in which each finds the files that it needs. None reaches the network or Slurm.
COMMANDS = [
    "run spec.json -o out.h5",
    "run spec.json -o out.h5 --threads 1",  # Finds every run stored.
    "run spec.json -o other.h5 --dry-run",
    "run spec.json -o 0.h5 --shard 0/2",
    "run spec.json -o 1.h5 --shard 1/2",
    "merge -o merged.h5 0.h5 1.h5",
    "status out.h5",
    "submit spec.json -o other.h5 --dry-run",
    "compare out.h5",
    "compare out.h5 --metric gpu_utilization",
    "export out.h5",
    "report out.h5",
    "run long.json -o long.h5",
    "export long.h5 --table jobs",
    "explain long.h5 --run 0",
    "report long.h5",
    "capacity long.json --target wait_p95<1h",
    "trace long.json --convert jobs.csv",
    "trace jobs.csv --fit",
    "instances batch.json",
    "owners activity.csv -o model.json",
    "init new.yaml",
    "list",
    "describe schema",
    "fetch",
]


def commands() -> None:
    """Each command on 12 runs or one of 200 jobs, and on 12,000 runs or one of 100,000 jobs."""
    sweep = {"workload.load": [0.5, 0.6, 0.7], "policy": ["fifo", "easy"]}
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = [Path(small), Path(large)]
        for folder, runs, jobs in zip(folders, (2, 2000), (200, 100_000), strict=True):
            write_spec(sample(200, 8, runs) | {"sweep": sweep}, folder / "spec.json")
            write_spec(sample(jobs, runs=1) | {"record": {"jobs": "all"}}, folder / "long.json")
            batch = {"workload": {"mode": "batch", "jobs": 12, "mix": "training"}}
            write_spec(sample(nodes=8, runs=runs) | batch, folder / "batch.json")
            activity = ("time,cpu_percent,gpu_percent,input", "{t},{g}0,{g},0")
            write_table(folder / "activity.csv", activity, list(made_up_rows(jobs)))

        def time_command(command: str) -> None:
            print_costs(f"{command:44}", lambda size: timed(*command.split(), folder=folders[size]).cpu)

        for command in COMMANDS:
            time_command(command)
    listed = re.findall(r"^  (\w+) ", said_by("--help"), re.MULTILINE)
    report_untimed(listed, (command.split()[0] for command in COMMANDS))
