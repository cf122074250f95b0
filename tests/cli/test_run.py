"""`farm run` and `farm export`: the file, resuming, and what must survive kills and faults of the disk."""

import contextlib
import csv
import fcntl
import io
import os
import pty
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import h5py
import pandas
import pytest
from sweeps import assert_same_results, made, small_sweep, start, wait_until

ENDLESS = small_sweep(replications=5000, jobs=5000)
AS_PLAIN_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def journal_size(farm):
    with contextlib.suppress(FileNotFoundError):
        return (farm.folder / "out.h5.journal").stat().st_size
    return 0


def journalled_runs(farm):
    """The settings and replication of each whole record of a run, found without farm."""
    path = farm.folder / "out.h5.journal"
    rest = memoryview(path.read_bytes() if path.exists() else b"")
    runs = set()
    while len(rest) >= 24:
        _, kind, size, _ = struct.unpack_from("<IIQQ", rest)
        if kind == 3 and len(rest) >= 24 + size:
            runs.add(struct.unpack_from("<Qi", rest, 24))
        rest = rest[24 + size :]
    return runs


@contextlib.contextmanager
def held_before_its_runs(farm, spec):
    """A farm that has its output's lock, and cannot go on since the pipe for its first message is full."""
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    command = [*AS_PLAIN_USER, farm.binary, "run", farm.write("spec.yaml", spec), "-o", "out.h5"]
    process = subprocess.Popen(command, cwd=farm.folder, stdout=subprocess.DEVNULL, stderr=writing)
    os.close(writing)

    def finish():
        message = pipe.read()
        return process.wait(), message

    with open(reading) as pipe:
        try:
            wait_until(lambda: "out.h5: running" in farm("status", "spec.yaml", "-o", "out.h5").stdout)
            yield finish
        finally:
            process.kill()
            process.wait()


def files(farm):
    return sorted(path.name for path in farm.folder.iterdir())


def test_the_table_of_runs_needs_only_h5py(farm):
    with h5py.File(farm.run(small_sweep())) as file:
        runs = pandas.DataFrame({k: v[:] for k, v in file["runs"].items()})
        assert list(runs.run) == list(range(12))
        assert list(runs.replication) == [0, 1, 2] * 4
        assert list(runs.load) == [0.5] * 6 + [0.7] * 6
        assert set(runs.status) == {b"ok"}
        assert runs.jobs.dtype.kind == "i"
        assert dict(file["runs/wait_mean"].attrs).items() >= {"units": b"s", "better": b"lower"}.items()
        assert file["series/queue_length"].shape == (12, 100)
        assert file["histograms/wait/counts"].shape == (12, len(file["histograms/wait/edges"]) - 1)
        assert file["spec/written"].asstr()[()] == (farm.folder / "spec.yaml").read_text()
        assert file.attrs["format_version"] == 2
    assert files(farm) == ["out.h5", "spec.yaml"]


def test_results_do_not_depend_on_threads(farm):
    assert_same_results(farm.run(small_sweep(), "--threads", 1), farm.run(small_sweep(), "--threads", 5, output="b.h5"))


def test_the_default_output_is_named_after_the_spec(farm):
    farm("run", farm.write("spec.yaml", small_sweep()))
    assert (farm.folder / "results/small.h5").exists()


@pytest.mark.parametrize(
    ("change", "new_runs"),
    [
        ("replications=3", 0),
        ("replications=5", 8),
        ("workload.load=[0.3, 0.7, 0.5]", 6),
        ("policy=[fifo, easy, fifo+easy]", 0),
        ("record.jobs=first", 4),
    ],
)
def test_a_grown_spec_makes_only_the_new_runs(farm, change, new_runs):
    grown = farm.run(small_sweep())
    assert made(farm("run", "spec.yaml", "-o", grown, "--set", change)) == new_runs
    assert_same_results(grown, farm.run(small_sweep(), "--set", change, output="fresh.h5"))


@pytest.mark.parametrize(
    ("change", "difference", "new_runs"),
    [
        ("workload.jobs=300", "workload.jobs: 200 there, 300 now", 12),
        ("replications=2", "replications: 3 there, 2 now", 0),
        ("workload.load=0.5", "workload.load: 0.7 there, 0.5 now", 0),
        ("seed=9", "seed: ", 12),
    ],
)
def test_stored_runs_are_dropped_only_on_request(farm, change, difference, new_runs):
    output = farm.run(small_sweep())
    before = output.read_bytes()
    assert difference in farm("run", "spec.yaml", "-o", output, "--set", change, status=2).stderr
    assert output.read_bytes() == before
    assert files(farm) == ["out.h5", "spec.yaml"]
    assert made(farm("run", "spec.yaml", "-o", output, "--set", change, "--overwrite")) == new_runs
    assert_same_results(output, farm.run(small_sweep(), "--set", change, output="fresh.h5"))


def test_a_file_that_is_not_farms_is_left_alone(farm):
    farm.write("out.h5", "my notes")
    assert "--overwrite" in farm("run", farm.write("spec.yaml", small_sweep()), "-o", "out.h5", status=2).stderr
    assert (farm.folder / "out.h5").read_text() == "my notes"
    assert len(farm.table(farm.run(small_sweep(), "--overwrite"))) == 12
    assert "not a file" in farm("run", "spec.yaml", "-o", ".", status=2).stderr


def test_an_open_reader_keeps_its_file(farm):
    with h5py.File(farm.run(small_sweep())) as reader:
        farm.run(small_sweep(replications=4))
        assert len(reader["runs/wait_mean"][:]) == 12


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_the_same_command_resumes(farm, number):
    process = start(farm, ENDLESS)
    wait_until(lambda: journal_size(farm) > 30_000)
    process.send_signal(number)
    message = process.communicate()[1]
    assert process.returncode == 128 + number
    saved = message.split("interrupted: ")[1].split()[0]
    assert saved != "0"
    again = start(farm, ENDLESS)
    opening = next(line for line in again.stderr if " runs on " in line)
    again.kill()
    again.communicate()
    assert f"with {saved} run" in opening


def test_neither_a_signal_nor_a_dry_run_waits_for_a_long_run(farm):
    spec = {**small_sweep(1, jobs=1_000_000), "sweep": {"policy": ["conservative"], "workload.mode": ["batch"]}}
    process = start(farm, spec)
    try:
        next(line for line in process.stderr if "1 run on" in line)
        time.sleep(0.5)
        process.terminate()
        assert process.wait(timeout=20) == 128 + signal.SIGTERM
    finally:
        process.kill()
    assert "the same command resumes" in process.stderr.read()
    assert "time: more than" in farm("run", "spec.yaml", "--dry-run").stdout


def test_200_random_kills_lose_no_finished_run(farm):
    """The sweep grows, so kills also fall while the last file is read and while the next is written."""
    dice = random.Random(1)
    farm.run(small_sweep(1))
    stored, killed, kills_with_runs_at_stake, window = 4, 0, 0, 0.03
    while killed < 200:
        process = start(farm, small_sweep(2 + killed // 4))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(dice.uniform(0, window))
        process.kill()
        message = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), message
        killed += process.returncode != 0
        window *= 1.03 if process.returncode else 0.8  # Settles at about the length of a command.
        if " on " in message:
            assert int(message.split(", with ")[1].split()[0]) == stored
        with h5py.File(farm.folder / "out.h5") as file:
            assert set(file["runs/status"][:]) == {b"ok"}
            rows = len(file["runs/status"])
        only_journalled = sum(replication >= rows // 4 for _, replication in journalled_runs(farm))
        assert rows + only_journalled >= stored
        stored = rows + only_journalled
        kills_with_runs_at_stake += only_journalled > 0
    assert kills_with_runs_at_stake > 0
    assert_same_results(farm.run(small_sweep(51)), farm.run(small_sweep(51), output="whole.h5"))
    assert files(farm) == ["out.h5", "spec.yaml", "whole.h5"]


def test_what_a_kill_leaves_of_the_copy_of_stored_runs_is_cleared(farm):
    farm.run(small_sweep(1))
    farm.write("out.h5.partial", "")
    assert len(farm.table(farm.run(small_sweep(2)))) == 8
    assert files(farm) == ["out.h5", "spec.yaml"]


def test_a_second_farm_on_one_output_is_refused(farm):
    with held_before_its_runs(farm, small_sweep()) as finish:
        (farm.folder / "link.h5").symlink_to("out.h5")
        for name in ["out.h5", "link.h5"]:
            assert "another farm" in farm("run", "spec.yaml", "-o", name, "--overwrite", status=2).stderr
        assert finish()[0] == 0
    assert len(farm.table(farm.folder / "out.h5")) == 12


def test_farms_that_start_together_make_each_run_once(farm):
    spec = farm.write("spec.yaml", small_sweep(10))
    command = [farm.binary, "run", spec, "-o", "out.h5"]
    farms = [
        subprocess.Popen(command, cwd=farm.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for _ in range(6)
    ]
    ends = [SimpleNamespace(stderr=process.communicate()[1], status=process.returncode) for process in farms]
    assert all(end.status == 0 or "another farm" in end.stderr for end in ends)
    assert sum(made(end) for end in ends if end.status == 0) == 40
    assert_same_results(farm.folder / "out.h5", farm.run(spec, output="alone.h5"))
    assert files(farm) == ["alone.h5", "out.h5", "spec.yaml"]


@pytest.mark.parametrize("limit", [1000, *range(20_000, 110_000, 12_000)])
def test_a_failed_write_loses_nothing(farm, limit):
    """A limit on the size of files stops the copy of stored runs, the journal or the new file."""
    output = farm.run(small_sweep(1))
    before = output.read_bytes()
    process = start(farm, small_sweep(5), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    message = process.communicate()[1]
    assert process.returncode == 1, message
    assert re.search(r"cannot write out\.h5\.\w+: File too large", message)
    assert "HDF5" not in message
    assert output.read_bytes() == before
    assert "out.h5.partial" not in files(farm)
    saved = int(message.splitlines()[-1].split()[0]) if "saved;" in message else 4
    assert made(farm("run", "spec.yaml", "-o", output)) == 20 - saved
    assert_same_results(output, farm.run(small_sweep(5), output="whole.h5"))


@pytest.mark.parametrize("size", ["32k", "96k"])
def test_a_full_disk_loses_nothing(farm, size):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], capture_output=True, check=False).returncode:
        pytest.skip("a small file system needs a mount namespace")
    farm.write("spec.yaml", small_sweep(5))
    script = (
        'mkdir disk; mount -t tmpfs -o size=$1 none disk; "$0" run spec.yaml -o disk/out.h5 || echo $?; cp disk/* .'
    )
    done = subprocess.run(
        [*private, "sh", "-ec", script, farm.binary, size],
        cwd=farm.folder,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "1\n"
    assert "No space left on device" in done.stderr
    saved = int(done.stderr.splitlines()[-1].split()[0])
    assert saved > 0
    assert made(farm("run", "spec.yaml", "-o", "out.h5")) == 20 - saved


def test_a_read_only_folder_fails_before_any_run(farm):
    output = farm.run(small_sweep())
    before = output.read_bytes()
    farm.folder.chmod(0o555)
    try:
        command = [*AS_PLAIN_USER, farm.binary, "run", "spec.yaml", "-o", "out.h5", "--set", "replications=4"]
        done = subprocess.run(command, cwd=farm.folder, capture_output=True, text=True, check=False)
    finally:
        farm.folder.chmod(0o755)
    assert done.returncode == 1
    assert done.stderr.endswith("cannot write out.h5.journal: Permission denied\n")
    assert output.read_bytes() == before


def test_a_folder_that_turns_read_only_keeps_the_journal(farm):
    with held_before_its_runs(farm, small_sweep()) as finish:
        farm.folder.chmod(0o555)
        try:
            status, message = finish()
        finally:
            farm.folder.chmod(0o755)
    assert status == 1
    assert "Permission denied" in message
    assert made(farm("run", "spec.yaml", "-o", "out.h5")) == 0
    assert len(farm.table(farm.folder / "out.h5")) == 12


def test_a_dry_run_writes_nothing_and_foresees_the_size(farm):
    spec = farm.write("spec.yaml", {**small_sweep(100), "record": {"jobs": "first"}})
    text = farm("run", spec, "--dry-run").stdout
    assert files(farm) == ["spec.yaml"]
    assert "400 runs in 4 cells and 2 scenarios" in text
    assert "time: about" in text
    foreseen = float(text.split("disk: about ")[1].split(" MB")[0]) * 1e6
    assert foreseen == pytest.approx(farm.run(spec).stat().st_size, rel=0.25)
    assert "400 runs stored and 0 to make" in farm("run", spec, "-o", "out.h5", "--dry-run").stdout


def test_threads_follow_slurm_and_affinity(farm):
    farm.write("spec.yaml", small_sweep())
    for name in ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]:
        assert "on 1 thread" in farm("run", "spec.yaml", env={name: "1"}).stderr
    process = start(farm, small_sweep(), preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    assert "on 1 thread" in process.communicate()[1]


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(farm):
    screen, terminal = pty.openpty()
    process = start(farm, ENDLESS, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b" left" not in shown:
        shown += os.read(screen, 4096)
    process.terminate()
    process.wait()
    os.close(screen)
    assert b"\r\x1b[K[" in shown
    log = subprocess.run(
        [farm.binary, "run", farm.write("b.yaml", small_sweep(60, jobs=5000))],
        cwd=farm.folder,
        capture_output=True,
        check=True,
    )
    assert not {*b"\r\x1b"} & {*log.stderr}


def test_slow_exact_conservative_names_its_depth_option_within_80_columns(farm):
    workload = {"mode": "batch", "jobs": 50, "mix": {"inference": 1}}
    spec = {"cluster": {"nodes": [{"count": 16, "gpus": 8}]}, "workload": workload, "policy": "conservative"}
    spec |= {"replications": 100, "sweep": {"workload.jobs": [50, 100_000]}}
    screen, terminal = pty.openpty()
    process = start(farm, spec, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"is slow" not in shown.rpartition(b"\r")[0]:
        shown += os.read(screen, 4096)
    process.kill()
    process.wait()
    os.close(screen)
    assert b"100 of 200 runs; conservative is slow: set its depth option" in shown


def test_export_keeps_full_precision(farm):
    output = farm.run({**small_sweep(), "record": {"jobs": "all"}})
    for table, column in [("runs", "wait_mean"), ("jobs", "end")]:
        text = farm("export", output, "--table", table).stdout
        exported = pandas.read_csv(io.StringIO(text), float_precision="round_trip")
        assert list(exported.columns) == list(farm.table(output, table).columns)
        assert exported[column].equals(farm.table(output, table)[column])


def test_export_keeps_labels_text(farm):
    labels = ["=SUM(A1)", "@x", 'a,"b"', "plain é"]
    output = farm.run({**small_sweep(1), "variants": {label: {} for label in labels}})
    found = {row["variant"] for row in csv.DictReader(io.StringIO(farm("export", output).stdout))}
    assert found == {"'=SUM(A1)", "'@x", 'a,"b"', "plain é"}


def test_export_says_what_is_wrong_with_its_file(farm):
    output = farm.run(small_sweep())
    assert "record.jobs" in farm("export", output, "--table", "jobs", status=2).stderr
    assert "No such file" in farm("export", "absent.h5", status=2).stderr
    assert "cut short" in farm("export", farm.write("cut.h5", output.read_bytes()[:30_000]), status=2).stderr
    with h5py.File(farm.folder / "other.h5", "w") as other:
        other["x"] = 1
    assert "not a results file" in farm("export", "other.h5", status=2).stderr
    with h5py.File(output, "r+") as newer:
        newer.attrs["format_version"] = 3
    assert "newer farm" in farm("export", output, status=2).stderr


def test_a_file_and_a_journal_of_format_1_still_open(farm):
    """The file holds two runs, and the journal a third."""
    shutil.copytree(Path(__file__).parent / "format1", farm.folder, dirs_exist_ok=True)
    runs = pandas.read_csv(io.StringIO(farm("export", "old.h5").stdout))
    assert list(runs.wait_mean) == pytest.approx([3023.90430, 19181.49083])
    assert "wait_mean" in farm("compare", "old.h5").stdout
    assert "runs: 3 done" in farm("status", "old.h5").stdout
    other_spec = farm.write("spec.yaml", small_sweep())
    assert "holds 3 finished runs" in farm("run", other_spec, "-o", "old.h5", status=2).stderr
