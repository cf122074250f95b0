"""Input past each limit of docs/reference/limits.md is refused by name, with little memory and time."""

import gzip
import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from sweeps import made, small_sweep

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
CLUSTER = "cluster: {nodes: [{count: 4, gpus: 8, model: A100}]}\n"
WORK = "sources: {toy: {gpus: 1, duration: 1h}}\nworkload: {jobs: 100, load: 0.5, mix: toy}\n"
SPEC = CLUSTER + WORK


def capped(farm, *arguments, status=2):
    """Runs a command with 512 MiB of address space and 10 CPU seconds."""
    command = ["prlimit", f"--as={512 * MIB}", "--cpu=10", farm.binary, *map(str, arguments)]
    done = subprocess.run(command, cwd=farm.folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == status, done.stderr
    return done


def spec(text, *options):
    return lambda farm: ["run", farm.write("spec.yaml", text), *options]


def table(header, row, rows, command):
    """A gzip file of equal rows, in blocks that shrink about 100 times."""

    def write(farm):
        block = gzip.compress(row * 990_000) + gzip.compress(row * 10_000, compresslevel=0)
        farm.write("input", gzip.compress(header + row) + block * (rows // 1_000_000))
        return command(farm)

    return write


def trace(content=None):
    def write(farm):
        if content:
            farm.write("input", content())
        return ["trace", "input"]

    return write


def long_json(farm):
    os.truncate(farm.write("input", b"[{" + b" " * 2 * MIB), 1025 * MIB)
    return ["trace", "input"]


def crowded_page(farm):
    return ["report", farm.run(small_sweep(5)), *(f"--run={run}" for run in range(17))]


def named(count, value):
    return json.dumps({f"n{number}": value for number in range(count)})


def ranges(seeds, jobs):
    return f"sweep: {{seed: {{from: 1, to: {seeds}, step: 1}}, workload.jobs: {{from: 1, to: {jobs}, step: 1}}}}\n"


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
JOBS = b"arrival,duration,gpus,id\n"

# By the row of the page: the number that the refusal must name, and commands that go past it.
PAST_THE_LIMIT = {
    "Size of a spec": ("2 MiB", spec(SPEC + "#" * 2 * MIB)),
    "Punctuation marks": ("500000", *(spec("[" + part * (2_000_000 // len(part))) for part in (",", "[]", "1,", "? "))),
    "Values, with aliases expanded": ("1000000", spec(ALIASES)),
    "Nesting": ("32", *(spec(part * (2_000_000 // len(part))) for part in ("[", "{", "{a: ", "[\n", "- "))),
    "Values of a range": ("100000", spec(SPEC + ranges(100_001, 1)), spec(SPEC + ranges(10**15, 1))),
    "Cells, before exclusions": ("1000000", spec(SPEC + ranges(100_000, 100_000))),
    "Runs": ("10000000", spec(SPEC + ranges(1000, 1000)), spec(SPEC, "--set=replications=10000001")),
    "Letters in a name": ("200", spec(SPEC + "name: " + "n" * 201)),
    "Nodes": ("4000000", spec(WORK + "cluster: {nodes: [{count: 4000000, gpus: 1}, {gpus: 1}]}")),
    "GPUs": ("16000000", spec(WORK + "cluster: {nodes: [{count: 4000000, gpus: 4096}]}")),
    "GPUs in a node": ("4096", spec(WORK + "cluster: {nodes: [{gpus: 4097}]}")),
    "Jobs drawn for a run": (
        "200000000",
        spec(SPEC, "--set=workload.jobs=200000001"),
        spec(CLUSTER + "sources: {toy: {gpus: 1}}\nworkload: {mode: fill, load: 1e7, mix: toy}"),
    ),
    "Sources in a mix": (
        "256",
        spec(CLUSTER + f"sources: {named(257, {'duration': 1})}\nworkload: {{load: 0.5, mix: {named(257, 1)}}}"),
    ),
    "Tasks of a search": ("20000000", spec(CLUSTER + "workload: {search: {queries: 1000000, pieces: 21}}\ngrid: {}")),
    "States of an owner": ("64", spec(SPEC + f"grid: {{owners: {{states: {named(65, {'length': 1})}}}}}")),
    "Power classes": ("255", spec(SPEC + f"power: {{classes: {named(256, {})}}}")),
    "CPU packages, with power": (
        "16000000",
        spec(WORK + "power: {}\ncluster: {nodes: [{gpus: 8, model: A100, cpus: 1e9}]}"),
    ),
    "Size of a row": ("256 KiB", trace(lambda: JOBS + b"0,1,1," + b"x" * 8 * MIB)),
    "Lines of a trace": (
        "100000000",
        table(b"gpus\n", b"1\n", 100_000_000, trace()),
        table(b"gpus\n", b"\n", 100_000_000, trace()),
    ),
    "Jobs of a trace, merged or scaled": (
        "100000000",
        lambda farm: ["trace", farm.write("input", JOBS + b"0,1,1,a\n"), "--set=scale=100000001"],
    ),
    "Lines of a node list": ("4000000", table(b"gpus\n", b"1\n", 4_000_000, spec(WORK + "cluster: {file: input}"))),
    "Lines of a fault log": (
        "10000000",
        table(b"node,start,end\n", b"0,1,2\n", 10_000_000, spec(SPEC + "failures: {trace: input}")),
    ),
    "Lines of power or speed measurements": (
        "16000000",
        table(b"value\n", b"1\n", 16_000_000, spec(SPEC + "power: {variation: {gpu: {file: input}}}")),
    ),
    "Lines of an activity log": (
        "200000000",
        table(b"time,cpu_percent,gpu_percent,input\n", b"0,,,\n", 200_000_000, lambda _: ["owners", "input"]),
    ),
    "Size of a JSON log": ("1024 MiB", long_json),
    "Size of a JSON record": ("8 MiB", trace(lambda: b'[{"a": [' + b"0," * 20 * MIB)),
    "Nesting of a JSON log": ("16", trace(lambda: b'[{"a": ' + b"[" * 4 * MIB)),
    "Growth of a compressed file": (
        "200 times",
        trace(lambda: gzip.compress(JOBS) + gzip.compress((b"0,1,1," + b"x" * 200_000 + b"\n") * 20) * 300),
    ),
    "Years in a time or duration": ("1000 years", trace(lambda: JOBS + b"1e11,1,1,a\n")),
    "Threads": ("4096", spec(SPEC, "--threads=4097")),
    "Shards": ("100000", spec(SPEC, "--shard=0/100001")),
    "Replayed runs in a report": ("16", crowded_page),
}
CASES = [
    pytest.param(number, command, id=f"{limit} {case}")
    for limit, (number, *commands) in PAST_THE_LIMIT.items()
    for case, command in enumerate(commands)
]


def test_the_page_states_the_limits_that_are_tested():
    rows = re.findall(r"^\| (.+?) \| (\d.*?) \|", (ROOT / "docs/reference/limits.md").read_text(), re.MULTILINE)
    stated = {limit: int(number.split()[0].replace(",", "")) for limit, number in rows}
    assert stated == {limit: int(number.split()[0]) for limit, (number, *_) in PAST_THE_LIMIT.items()}


@pytest.mark.parametrize(("number", "command"), CASES)
def test_input_past_a_limit_is_refused(farm, number, command):
    if command is crowded_page and not shutil.which("npm"):
        pytest.skip("the report needs Node.js")
    assert re.search(rf"\b{number}\b", capped(farm, *command(farm)).stderr.replace(",", ""))


def test_a_repetitive_log_of_a_usual_size_is_read(farm):
    rows = gzip.compress((b"0,1,1," + b"x" * 100_000 + b"\n") * 10)
    farm.write("input", gzip.compress(b"arrival,duration,gpus,script\n") + rows * 100)
    assert json.loads(capped(farm, "trace", "input", "--format=json", status=0).stdout)["gpu_jobs"] == 1000


def test_a_journal_record_of_a_wrong_size_costs_no_memory(farm):
    os.truncate(farm.write("out.h5.journal", b"\x89jnl" + struct.pack("<IQQ", 3, 600 * MIB, 0)), 601 * MIB)
    assert made(capped(farm, "run", farm.write("spec.yaml", small_sweep()), "-o", "out.h5", status=0)) == 12
