import re
import subprocess

import pytest

SPEC = """\
replications: 2
cluster:
  nodes:
    - {count: 4, gpus: 8}
workload: {jobs: 100, load: 0.5, mix: {training: 1}}
policy: easy
"""


def test_version_names_the_commit(farm):
    assert re.fullmatch(r"farm \d+\.\d+\.\d+ \(commit \S+\)\n", farm("--version").stdout)


def test_every_command_in_the_overview_has_help(farm):
    commands = re.findall(r"^  (\w+) ", farm("--help").stdout, re.MULTILINE)
    assert {"run", "list"} <= set(commands)
    for command in commands:
        assert farm(command, "--help").stdout.startswith(f"Usage: farm {command}")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["lsit"], 'did you mean "list"?'),
        (["list", "polices"], 'did you mean "policies"?'),
        (["list", "keys", "seed", "more"], 'unexpected argument "more"'),
        (["list", "policies", "bestfit"], 'did you mean "best-fit"?'),
        (["run"], "SPEC is missing"),
        (["run", "a.yaml", "--thread=2"], 'did you mean "--threads"?'),
        (["run", "a.yaml", "-o", "a", "-o", "b"], "more than once"),
        (["run", "gone.yaml"], "gone.yaml: error: cannot read this spec: No such file"),
        (["run", "."], "Is a directory"),
    ],
)
def test_misuse_exits_with_2_and_says_what_to_do(farm, words, advice):
    done = farm(*words, status=2)
    assert advice in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("topic", "name"),
    [("policies", "best-fit"), ("presets", "training"), ("metrics", "wait_mean"), ("keys", "cluster.nodes.*.count")],
)
def test_list_gives_a_line_each(farm, topic, name):
    assert re.findall(r"^  (\S+)", farm("list", topic).stdout, re.MULTILINE).count(name) == 1
    assert name in farm("list").stdout


def test_policies_are_listed_under_headings(farm):
    groups = {group.split(":")[0]: group for group in farm("list", "policies").stdout.split("\n\n")}
    assert "\n  sjf " in groups["Orders"]
    assert "\n  learned " in groups["Desktop grids"]
    assert max(len(line) for group in groups.values() for line in group.splitlines()) <= 120


def test_one_policy_is_described_with_its_parts_and_options(farm):
    text = farm("list", "policies", "tiresias").stdout
    assert "made of las+skip+best-fit+preempt" in text
    assert "threshold [a duration; default 5h]" in text
    assert "tiresias-scatter" not in text


def test_one_section_of_keys_is_listed_alone(farm):
    names = re.findall(r"^  (\S+)", farm("list", "keys", "checkpoints").stdout, re.MULTILINE)
    assert names == ["checkpoints", "checkpoints.interval", "checkpoints.cost"]


def test_output_that_cannot_be_written_is_a_failure(farm):
    with open("/dev/full", "w") as full:
        done = subprocess.run([farm.binary, "--version"], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_a_refusal_says_where_what_and_what_to_do(farm):
    assert farm.refusal(SPEC + "sweep:\n  policy: [fifo, easy, bestfit]\n") == (
        'spec.yaml:8:24: error: unknown policy part "bestfit" in sweep.policy[2]\n'
        '  did you mean "best-fit"?\n'
        "  no runs were started\n"
    )


def test_a_spec_saved_on_windows_gives_the_same_runs(farm):
    plain = farm.table(farm.run(SPEC, output="plain.h5"))
    saved = farm.table(farm.run(b"\xef\xbb\xbf" + SPEC.replace("\n", "\r\n").encode(), output="saved.h5"))
    assert list(saved.fingerprint) == list(plain.fingerprint)


def test_a_path_is_found_beside_the_spec_then_under_farm_traces_and_from_set_where_typed(farm):
    def trace(jobs):
        return "arrival,duration,gpus\n" + "0,10,1\n" * jobs

    def jobs_run(*options):
        farm("run", spec, "-o", "out.h5", "--overwrite", *options, env={"FARM_TRACES": str(farm.folder / "traces")})
        return farm.table(farm.folder / "out.h5").jobs[0]

    spec = farm.write("study/spec.yaml", "cluster: {nodes: [{gpus: 8}]}\nworkload: {trace: jobs.csv}\n")
    farm.write("jobs.csv", trace(3))
    farm.write("traces/jobs.csv", trace(1))
    assert jobs_run() == 1
    farm.write("study/jobs.csv", trace(2))
    assert jobs_run() == 2
    assert jobs_run("--set", "workload.trace=jobs.csv") == 3
