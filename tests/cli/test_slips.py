"""Inputs and commands that are easily misread. Each gives the right result, or a message that names the cause."""

import gzip
import zipfile

import pytest

HEADER = "arrival,duration,gpus"
JOBS = f"{HEADER}\n0,5,1\n1,6,2\n"
REPLAY = {"cluster": {"nodes": [{"gpus": 8, "model": "A100"}]}, "workload": {"trace": "jobs.csv"}}


def converted(farm, file, *options):
    return farm("trace", file, "--convert", "-", *options).stdout.splitlines()[1:]


@pytest.mark.parametrize("rows", [1, 50_000])
def test_damage_that_only_the_gzip_checksum_shows_is_refused(farm, rows):
    packed = gzip.compress((JOBS + "2,7,1\n" * rows).encode(), compresslevel=0)
    assert len(converted(farm, farm.write("whole.gz", packed))) == rows + 2
    damaged = farm.write("damaged.gz", packed.replace(b"1,6,2", b"1,9,2"))
    assert "damaged gzip data" in farm("trace", damaged, status=2).stderr


def test_joined_gzip_files_read_as_one(farm):
    packed = gzip.compress(JOBS.encode()) + gzip.compress(b"2,7,4\n")
    assert converted(farm, farm.write("jobs.gz", packed)) == ["1,0,5,1", "2,1,6,2", "3,2,7,4"]


def test_a_member_with_an_accent_can_be_named_and_is_not_picked_unasked(farm):
    with zipfile.ZipFile(farm.folder / "logs.zip", "w") as archive:
        archive.writestr("mars.csv", JOBS)
        archive.writestr("février.csv", f"{HEADER}\n7,8,4\n")
    assert converted(farm, "logs.zip/février.csv") == ["1,7,8,4"]
    assert "holds 2 files" in farm("trace", "logs.zip", status=2).stderr


def test_a_column_that_is_named_by_its_unit_is_read_in_that_unit(farm):
    file = farm.write("jobs.csv", "arrival,Hours,d,gpus\n0,1.5,7,1\n")
    assert converted(farm, file, "--set", "columns.duration=Hours") == ["1,0,5400,1"]
    assert converted(farm, file, "--set", "columns.duration=d") == ["1,0,7,1"]


def test_dates_without_separators_are_not_taken_for_seconds(farm):
    file = farm.write("jobs.csv", f"{HEADER}\n20240131,5,1\n20240201,5,1\n")
    assert "%Y%m%d" in farm("trace", file, status=2).stderr
    assert converted(farm, file, "--set", "date_format=%Y%m%d") == ["1,0,5,1", "2,86400,5,1"]
    assert converted(farm, file, "--set", "units.arrival=s")[1] == "2,20240201,5,1"
    file = farm.write("jobs.csv", f"{HEADER}\n20240131093000,5,1\n20240131100000,5,1\n")
    assert "%Y%m%d%H%M%S" in farm("trace", file, status=2).stderr
    assert converted(farm, file, "--set", "date_format=%Y%m%d%H%M%S")[1] == "2,1800,5,1"


@pytest.mark.parametrize("word", ["n/a", "NaN", "None", "null"])
def test_a_word_for_an_empty_cell_confines_no_job(farm, word):
    file = farm.write("jobs.csv", f"{HEADER},models,pool,type,accelerator\n0,5,1" + f",{word}" * 4)
    assert converted(farm, file) == ["1,0,5,1"]


def test_a_name_that_results_could_not_hold_is_refused(farm):
    text = f"{HEADER},user\n0,5,1,René\n"
    farm.write("jobs.csv", text.encode("latin-1"))
    message = farm.refusal(REPLAY)
    assert "jobs.csv:2" in message and "UTF-8" in message
    farm.write("jobs.csv", text)
    assert list(farm.table(farm.run(REPLAY, "--set", "record.jobs=all"), "jobs").user) == ["René"]


def test_a_model_that_no_node_has_is_named(farm):
    farm.write("jobs.csv", f"{HEADER},models\n0,5,1,a100_80gb\n1,5,1,a100|H100\n")
    notes = farm("run", farm.write("spec.yaml", REPLAY)).stderr
    assert "model a100_80gb are rejected, since the nodes have A100" in notes


def test_a_row_of_several_nodes_is_not_taken_for_one(farm):
    farm.write("jobs.csv", f"{HEADER}\n0,5,16\n")
    spec = {**REPLAY, "cluster": {"file": "nodes.csv"}}
    farm.write("nodes.csv", "name,gpus\nn[01-02],8\n")
    assert "several nodes" in farm.refusal(spec)
    farm.write("nodes.csv", "name,Nodes,gpus\na,2,8\n")
    assert "columns: {count: nodes}" in farm.refusal(spec)
    for count, rejected in [("nodes", 0), ("=1", 1)]:
        results = farm.run(spec, "--set", f"cluster.columns.count={count}", output=f"{rejected}.h5")
        assert farm.table(results).jobs_rejected[0] == rejected


def test_no_input_is_replaced_by_the_output(farm):
    for file in farm.write("jobs.csv", JOBS), farm.write("spec.yaml", REPLAY):
        before = file.read_bytes()
        assert "also an input" in farm("run", "spec.yaml", "-o", file, "--overwrite", status=2).stderr
        assert file.read_bytes() == before
    shards = [farm.run(REPLAY, "--shard", f"{index}/2", output=f"{index}.h5") for index in range(2)]
    assert "also an input" in farm("merge", "-o", shards[0], *shards, status=2).stderr


@pytest.mark.parametrize("value", ["load: 0,8", "jobs: 20,000"])
def test_a_comma_in_a_number_is_named(farm, value):
    assert "a comma ends a value" in farm.refusal(f"workload: {{mix: training, {value}}}")


def test_advice_on_a_replay_applies_to_it(farm):
    farm.write("jobs.csv", HEADER + "".join(f"\n{10 * job},{5 + job * 37 % 31},{1 + job * 5 % 8}" for job in range(80)))
    spec = farm.write("spec.yaml", {**REPLAY, "sweep": {"policy": ["fifo", "sjf+skip"]}})
    summary = farm("run", spec, "--set", "workload.windows=200s", "--set", "replications.precision=0.0001").stdout
    assert "Short of the precision" in summary and "workload.jobs" not in summary
    summary = farm("run", spec, "--set", "workload.windows=1d", "-o", "one.h5").stdout
    assert "into more workload.windows" in " ".join(summary.split())


def test_seconds_that_look_like_day_numbers_keep_their_unit(farm):
    rows = ["1,45293.25s,5,1", "2,45294.5s,5,1"]
    assert converted(farm, farm.write("jobs.csv", "\n".join(["id,arrival,duration,gpus", *rows]))) == rows
