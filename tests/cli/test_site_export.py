"""`farm site export` on a real Slurm with accounting, and a replay of what it wrote."""

import os
import re
import subprocess

import pandas
import pytest
from private_slurm import missing_programs, running_slurm
from sweeps import wait_until

SECRETS = ["hush", "sleep", "/dev/null", "/tmp"]


@pytest.fixture(scope="module")
def slurm():
    """Has run four jobs, one after another, and holds a fifth."""
    if missing := missing_programs(accounting=True):
        pytest.skip(f"Slurm with accounting cannot start here: {', '.join(missing)} not installed")
    if os.geteuid() != 0:
        pytest.skip("Slurm with accounting cannot start here: it needs root")
    with running_slurm(accounting=True) as slurm:

        def submit(*options, command="sleep 2"):
            common = ["--parsable", "-A", "physics", "-t", "1", "-o", "/dev/null", "-D", "/tmp"]
            job = slurm("sbatch", *common, *options, "--wrap", command).strip()
            assert job.isdigit()
            return job

        first = submit("-J", "hush|v2", "--gres=gpu:2", "-C", "fast|fast", command="sleep 3 # -p hush\n: hush|:")
        submit("--comment", "hush", "--gres", "gpu:a100:1", "-d", f"afterok:{first}", "--array=1-2%1")
        submit("-c", "3", "--mail-user=hush", "-d", f"afterany:{int(first) + 1}")
        slurm.wait()
        submit("--hold", "-J", "hush Account=hush", "--comment", "Account=hush")
        slurm("sacctmgr", "--immediate", "modify", "account", "science", "set", "GrpTRES=gres/gpu=2")
        slurm("scontrol", "create", "reservation", "accounts=physics", "start=now+1days", "duration=60", "nodes=node")
        wait_until(lambda: slurm("sacct", "--allocations", "--format=State").count("COMPLETED") == 4, pause=0.2)
        yield slurm


def texts_in(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def replayed_starts(farm, site):
    jobs = farm.table(farm.run({"site": site, "record": {"jobs": "all"}}, output=f"{site}.h5"), "jobs")
    return jobs.set_index("id").start


def test_an_export_replays_as_slurm_ran_it(farm, slurm):
    farm("site", "export", "real", env=slurm.env)
    header, *rows = (line.split("|")[:11] for line in (farm.folder / "real/jobs.txt").read_text().splitlines())
    log = pandas.DataFrame(rows, columns=header).set_index("JobID")
    ran = log[log.State == "COMPLETED"]
    starts = replayed_starts(farm, "real")
    assert list(starts.sort_values().index) == list(ran.Start.sort_values().index) == ["1", "2_1", "2_2", "3"]
    # Only the dependencies and the throttle keep the last three apart: the node could hold them sooner.
    run_times = pandas.to_timedelta(ran.Elapsed).dt.total_seconds()[starts.sort_values().index]
    gaps = starts.sort_values().diff().dropna().to_numpy() - run_times.to_numpy()[:-1]
    assert all(0 <= gap <= 1 for gap in gaps), gaps
    assert re.search(r"physics\|\|\|science", texts_in(farm.folder / "real")["sacctmgr-assoc.txt"])


def test_an_export_is_private(farm, slurm):
    farm("site", "export", "real", env=slurm.env)
    texts = texts_in(farm.folder / "real")
    assert len(texts) == 11
    assert [(name, secret) for name, text in texts.items() for secret in SECRETS if secret in text] == []
    assert (
        "|sbatch --account=physics --time=1 --gres=gpu:a100:1 --dependency=afterok:1 --array=1-2%1\n"
        in texts["jobs.txt"]
    )
    assert "JobState=PENDING Reason=JobHeldUser" in texts["scontrol-job.txt"]
    assert (farm.folder / "real/jobs.txt").stat().st_mode & 0o077 == 0


def test_the_script_anonymises_and_changes_no_schedule(farm, slurm):
    script = farm("site", "export", "a folder", "--anonymise", "--script").stdout
    subprocess.run(["sh"], input=script, text=True, cwd=farm.folder, env={**os.environ, **slurm.env}, check=True)
    assert [
        name for name, text in texts_in(farm.folder / "a folder").items() if re.search("physics|science", text)
    ] == []
    farm("site", "export", "real", env=slurm.env)
    assert replayed_starts(farm, "a folder").equals(replayed_starts(farm, "real"))


def test_an_export_replaces_none_unasked(farm, slurm):
    kept = farm.write("real/jobs.txt", "mine")
    assert "--overwrite" in farm("site", "export", "real", env=slurm.env, status=2).stderr
    assert kept.read_text() == "mine"
    farm("site", "export", "real", "--overwrite", "--from=2020-01-01", "--until=2020-01-02", env=slurm.env)
    assert len(kept.read_text().splitlines()) == 1


def test_a_failing_slurm_leaves_no_folder(farm):
    for program in ["scontrol", "sinfo", "sacct"]:
        farm.write(f"bin/{program}", "#!/bin/sh\nexit 1\n").chmod(0o755)
    path = f"{farm.folder}/bin:{os.environ['PATH']}"
    assert "scontrol failed" in farm("site", "export", "real", env={"PATH": path}, status=1).stderr
    assert not (farm.folder / "real").exists()


def test_an_empty_value_does_not_let_the_command_through(farm):
    lines = [
        "-t 5 --dependency= hush.sh",
        "-d  -t 5 hush.sh",
        "--exclude= -t5 hush.sh -p hush",
        "-t 5 -J  hush -p hush",
    ]
    farm.write("log", "JobID\x1fSubmitLine\n" + "".join(f"1\x1fsbatch {line}\n" for line in lines))
    for program in ["scontrol", "sinfo", "sacctmgr", "sshare", "sacct"]:
        farm.write(f"bin/{program}", "#!/bin/sh\n" + f"cat '{farm.folder}/log'\n" * (program == "sacct")).chmod(0o755)
    farm("site", "export", "real", env={"PATH": f"{farm.folder}/bin:{os.environ['PATH']}"})
    assert (farm.folder / "real/jobs.txt").read_text() == "JobID|SubmitLine\n" + "1|sbatch --time=5\n" * len(lines)


def test_free_text_that_looks_like_options_is_not_kept(farm):
    terms = "--partition=a,b --gres=gpu:a100:2 --gpus=a100:2 --dependency=afterok:1:2 --array=1-9%2 --nice=5"
    lines = {
        "-t 5 --comment=try -x hush run.sh": "--time=5",
        "-t 5 -J try -p hush -d hush -a 1234 -n 1234 --gres=gpu:hush:1 --nice=hush run.sh": "--time=5",
        "-t 5 --comm=try -A hush run.sh": "--time=5",
        "-t 5 -vJtry -C hush run.sh": "--time=5",
        f"-o out {terms} run.sh": terms,
    }
    farm.write("sacct", "JobID\x1fSubmitLine\n" + "".join(f"1\x1fsbatch {line}\n" for line in lines))
    farm.write("sinfo", "n1|a|gpu:a100:4(S:0-1)|8|8000|(null)|1\nn2|b|(null)|8|8000|(null)|1\n")
    for program in ["scontrol", "sinfo", "sacctmgr", "sshare", "sacct"]:
        body = f"cat '{farm.folder}/{program}'\n" * (program in ["sacct", "sinfo"])
        farm.write(f"bin/{program}", "#!/bin/sh\n" + body).chmod(0o755)
    farm("site", "export", "real", env={"PATH": f"{farm.folder}/bin:{os.environ['PATH']}"})
    rows = (farm.folder / "real/jobs.txt").read_text().splitlines()
    assert rows[1:] == [f"1|sbatch {kept}" for kept in lines.values()]


def test_a_date_is_checked(farm):
    assert "not a date" in farm("site", "export", "--script", "--from", "$(last week)", status=2).stderr
    assert "\nfrom=2025-01-31T00:00:00\n" in farm("site", "export", "--script", "--from=31.01.2025").stdout.replace(
        "'", ""
    )
