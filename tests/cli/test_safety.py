"""No command replaces an input, and damage to a results file is noticed."""

import csv
import io
import json
import random
import subprocess

import h5py
import pytest
from sweeps import assert_same_results, made, small_sweep

INPUTS = {
    "study/jobs.csv": "arrival,duration,gpus\n0,100,1\n5,100,2\n",
    "study/nodes.csv": "gpus\n2\n",
    "study/spec.yaml": "replications: 2\ncluster: {file: nodes.csv}\nworkload: {trace: jobs.csv}\n",
}


@pytest.mark.parametrize(
    "command",
    [
        "run study/spec.yaml --overwrite -o",
        "submit study/spec.yaml --overwrite --dry-run -o",
        "merge 0.h5 1.h5 --overwrite -o",
        "trace study/spec.yaml --overwrite --convert",
        "explain 0.h5 --perfetto",
    ],
)
def test_no_input_is_replaced_under_any_name(farm, command):
    paths = [farm.write(name, text) for name, text in INPUTS.items()]
    for index in range(2):
        farm("run", "study/spec.yaml", "--shard", f"{index}/2", "-o", f"{index}.h5")
    (farm.folder / "link").symlink_to("study/jobs.csv")
    for output in [*paths, "study/../study/nodes.csv", "link"]:
        assert "an input" in farm(*command.split(), output, status=2).stderr
    assert [path.read_text() for path in paths] == list(INPUTS.values())


def test_files_named_on_the_command_line_or_found_among_the_traces_are_inputs(farm):
    jobs, nodes, _ = (farm.write(name, text) for name, text in INPUTS.items())
    for command in [
        ["trace", jobs, "--cluster", nodes, "--convert", nodes],
        ["trace", "jobs.csv", "--convert", jobs],
        ["owners", jobs, "-o", jobs],
    ]:
        assert "also an input" in farm(*command, "--overwrite", status=2, env={"FARM_TRACES": "study"}).stderr


@pytest.mark.parametrize("name", ["out.h5.journal", "out.h5.partial"])
def test_the_files_beside_an_output_replace_no_input(farm, name):
    assert "also an input" in farm("run", farm.write(name, small_sweep()), "-o", "out.h5", status=2).stderr


def test_damage_gives_an_error_or_the_same_results(farm):
    """A run that adds nothing reads all that matters, and writes it again."""
    whole = farm.run({**small_sweep(1, jobs=20), "record": {"jobs": "all"}}, output="whole.h5")
    content, dice, noticed = whole.read_bytes(), random.Random(1), 0
    for trial in range(40):
        copy, at = bytearray(content), dice.randrange(len(content) // 512) * 512
        if trial % 2:
            copy[at + dice.randrange(512)] ^= 1 << dice.randrange(8)
        else:
            copy[at : at + 512] = bytes(512)
        command = [farm.binary, "run", "spec.yaml", "-o", farm.write("copy.h5", bytes(copy))]
        done = subprocess.run(command, cwd=farm.folder, capture_output=True, text=True, timeout=120, check=False)
        if done.returncode == 0:
            assert made(done) == 0
            assert_same_results(whole, farm.folder / "copy.h5")
        else:
            assert done.returncode == 2, done.stderr
            assert "is damaged" in done.stderr
            assert "HDF5" not in done.stderr
            noticed += 1
    assert noticed > 10


def test_a_chunk_that_is_zeroed_whole_is_noticed(farm):
    output = farm.run(small_sweep(1))
    content = output.read_bytes()
    with h5py.File(output) as file:
        chunk = file["runs/wait_mean"].id.get_chunk_info(0)
    output.write_bytes(content[: chunk.byte_offset] + bytes(chunk.size) + content[chunk.byte_offset + chunk.size :])
    assert "is damaged" in farm("export", output, status=2).stderr


@pytest.mark.parametrize("padding", [0, 70_000])
def test_a_change_to_the_stored_spec_is_noticed(farm, padding):
    output = farm.run(f"# precious{'.' * padding}\n{json.dumps(small_sweep(1))}")
    farm("explain", output, "--run", 0)
    output.write_bytes(output.read_bytes().replace(b"precious", b"previous"))
    assert "is damaged" in farm("explain", output, "--run", 0, status=2).stderr


def test_what_a_user_adds_is_no_damage(farm):
    output = farm.run(small_sweep())
    with h5py.File(output, "r+") as file:
        file.attrs["note"] = "for the paper"
        file["runs/wait_mean"].attrs["label"] = "Mean wait"
        file["runs/hours"] = file["runs/wait_mean"][:] / 3600
        file["mine/notes"] = ["a", "b"]
    assert farm("export", output).stdout.partition("\n")[0].endswith(",hours")
    farm("compare", output)
    assert made(farm("run", "spec.yaml", "-o", output)) == 0


def test_one_long_text_does_not_widen_every_row(farm):
    ids = [f"job{index}" for index in range(20_000)]
    ids[7], ids[19_000] = "é" * 1000, "x" * 900
    farm.write("jobs.csv", "id,arrival,duration,gpus\n" + "".join(f"{id},{at},1,1\n" for at, id in enumerate(ids)))
    spec = {"replications": 1, "cluster": {"nodes": [{"count": 1, "gpus": 8}]}, "workload": {"trace": "jobs.csv"}}
    farm.run({**spec, "record": {"jobs": "all"}})
    output = farm.folder / "out.h5"
    assert made(farm("run", "spec.yaml", "-o", output)) == 0
    with h5py.File(output) as file:
        assert list(file["jobs/id"].asstr()[:]) == ids
        assert file["jobs/id"][:].nbytes < 1e6
    output.write_bytes(output.read_bytes().replace(b"GCOL", bytes(4)))  # The heaps, which have no checksums.
    assert [row["id"] for row in csv.DictReader(io.StringIO(farm("export", output, "--table", "jobs").stdout))] == ids
