"""Runs what the README and the manual show, each page from the top in a folder of its own.

It takes every command of an `sh` block or after a `$ ` prompt, every `python` block, every `farm` command in the text
that names a ready spec or a list, and every `yaml` block, as a dry run. Sweeps are made small.
"""

import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import Farm

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FOLLOWED_ELSEWHERE = {"docs/tutorial/README.md": "test_tutorial.py", "docs/guides/cpp-policy.md": "test_install.py"}

# What is not run, by a pattern that the command matches.
SKIPPED = {
    r"^(scripts/(demo|test|build|setup)|cmake|cd build|cpack|sudo|pip|export FARM_TRACES)": "it builds or installs",
    r"^(scripts/(lint|sanitize|fuzz)|\.ci/run)": "it is a step of CI",
    r"^(scripts/(bench|studies)|build/tests/)": "it measures for minutes",
    r"^farm fetch \w": "it downloads",
    r"examples/learning/": "test_stepping.py runs it",
    r"\b(sacct|sinfo|farm submit|farm site export|farm forecast) ": "it needs a Slurm cluster",
    r"^scripts/collect_activity": "it needs a desktop",
}
if not shutil.which("npm"):
    SKIPPED[r"^farm report"] = "it needs Node.js"
if not importlib.util.find_spec("ortools"):
    SKIPPED[r"farm\.optimum"] = "it needs OR-Tools"
ABSENT_PUBLIC_TRACE = r'there is no file "(.*\.swf|gpu_variation/|.*\n.*run: farm fetch)'

# Stand-ins for what the pages take to be the reader's own: files, and the rest of a spec.
SACCT_ROW = "{0}|u|a|gpu|normal|COMPLETED|{1}|{1}|{1}|Unknown|01:00:00|02:00:00|gres/gpu=2|cpu=4,gres/gpu=2,node=1\n"
OWN_FILES = {
    "jobs.csv": (ROOT / "configs/made-up-jobs.csv").read_text(),
    "export.csv": "Submitted,Hours,Cards,State,Queue\n2024-01-01,2,8,COMPLETED,main\n2024-01-02,1,1,COMPLETED,main\n",
    "jobs.txt": "JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|Elapsed|Timelimit|ReqTRES|AllocTRES\n"
    + "".join(SACCT_ROW.format(day, f"2025-{1 + day // 28:02}-{1 + day % 28:02}T09:00:00") for day in range(84)),
    "nodes.txt": "NODELIST|PARTITION|GRES|CPUS|MEMORY\ng1|gpu|gpu:4|64|512000\n",
}
OWN_FILES |= {
    "my-cluster/jobs.txt": OWN_FILES["jobs.txt"],
    "my-cluster/slurm.conf": "NodeName=g1 CPUs=64 Gres=gpu:a100:4\nPartitionName=gpu Nodes=ALL Default=YES\n",
    "my-cluster/sacctmgr-qos.txt": "Name|Priority\nnormal|0\n",
}
REST_OF_A_SPEC = {
    "cluster": {"nodes": [{"name": "a100", "count": 32, "gpus": 8, "model": "A100", "cpus": 96}]},
    "workload": {"load": 0.5, "load_on": "each", "mix": "inference"},
}
REST_OF_A_GRID = {"cluster": {"nodes": [{"count": 8, "gpus": 1}]}, "workload": {"search": {"queries": 4}}}


def shown_commands(block):
    """The commands after prompts, with the files that `cat` shows and the refusals that follow."""
    for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        if command.startswith("cat "):
            yield "sh", f"printf %s {shlex.quote(output)} > {command.removeprefix('cat ')}"
        else:
            yield "refused" if re.match(r"\S+ error: ", output) else "sh", command


def examples(text):
    """Each example of a page, as its line, its kind and its text."""
    pattern = r"^```(\w*)\n(.*?)^```|`(farm (?:list|[^`]* configs/)[^`A-Z]*)`"
    for found in re.finditer(pattern, text, re.DOTALL | re.MULTILINE):
        language, block, inline = found.groups()
        if language in ("yaml", "python"):
            parts = [(language, block)]
        elif inline or language in ("sh", "bash"):
            lines = inline.replace("\n", " ") if inline else block.replace("\\\n", " ")
            parts = [("sh", part) for part in re.split(r"\n| && ", lines) if part.partition("#")[0].strip()]
        else:
            parts = shown_commands(block.replace("\\\n", " "))
        for kind, part in parts:
            yield text.count("\n", 0, found.start()) + 1, kind, part


def cases():
    for page in PAGES:
        name = str(page.relative_to(ROOT))
        for line, kind, text in examples(page.read_text()):
            reasons = [why for pattern, why in SKIPPED.items() if kind == "sh" and re.search(pattern, text)]
            if name in FOLLOWED_ELSEWHERE:
                reasons = [f"{FOLLOWED_ELSEWHERE[name]} follows this page"]
            marks = [pytest.mark.skip(reason=reason) for reason in reasons]
            yield pytest.param(name, kind, text, marks=marks, id=f"{name}:{line}")


class Reader:
    """Someone who follows one page."""

    def __init__(self, page, folder):
        self.page = (ROOT / page).read_text()
        self.farm = Farm(folder)
        self.exports = ""
        self.python = ""
        for name, content in OWN_FILES.items():
            self.farm.write(name, content)
        shutil.copytree(ROOT / "configs", folder / "configs")
        shutil.copy(folder / "configs/sweep.yaml", folder / "configs/demo.yaml")
        (folder / "bin").mkdir()
        (folder / "bin/farm").symlink_to(self.farm.binary)
        (folder / "build").symlink_to(self.farm.binary.parent)
        (folder / "examples").symlink_to(ROOT / "examples")

    def shrunk(self, found):
        """A command on a spec, with few and short runs, and with one scenario if the page shows no more of it."""
        if "replications=" in found.string:
            return found[0]
        spec = yaml.safe_load((self.farm.folder / found[1]).read_text())
        changes = {"replications": 2}
        workload = spec.get("workload", {})
        if not {"trace", "search"} & workload.keys() and workload.get("jobs", 10_000) > 300:
            changes["workload.jobs"] = 300
        if f"results/{Path(found[1]).stem}.h5" not in self.page + found.string:
            axes = {**spec.get("sweep", {}), "variant": spec.get("variants")}
            for key, values in axes.items():
                if values and key != "policy" and "from" not in values:
                    changes[key] = json.dumps(list(values)[:1])
        return found[0] + "".join(f" --set {key}={shlex.quote(str(value))}" for key, value in changes.items())

    def make_results(self, text):
        """Runs the spec, the page's own or a ready one, behind each results file that the page takes as given."""
        for name in re.findall(r"(?<!-o )results/([\w-]+)\.h5", text):
            path = f"results/{name}.h5"
            if not (self.farm.folder / path).exists():
                spec = f"{name}.yaml" if (self.farm.folder / f"{name}.yaml").exists() else f"configs/{name}.yaml"
                self.shell(f"farm run {spec} -o {path} --set record.jobs=first")

    def shell(self, command, status=0):
        command = re.sub(r"\bfarm (?:run|capacity) (\S+\.yaml)", self.shrunk, command)
        path = f"{self.farm.folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", self.exports + command],
            cwd=self.farm.folder,
            env={**os.environ, "PATH": path, "MPLBACKEND": "agg", "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        if done.returncode and re.search(ABSENT_PUBLIC_TRACE, done.stderr):
            pytest.skip("a public trace is not under $FARM_TRACES")
        assert done.returncode == status, f"{command}\n{done.stderr}"

    def follow(self, kind, text):
        if kind == "yaml":
            spec = yaml.safe_load(text)
            name = f"{spec.get('name', 'snippet')}.yaml"
            rest = {} if "site" in spec else REST_OF_A_GRID if "grid" in spec else REST_OF_A_SPEC
            rest = {key: value for key, value in rest.items() if key not in spec}
            self.farm.write(name, text + (yaml.safe_dump(rest) if rest else ""))
            self.shell(f"farm run {name} --dry-run")
        elif kind == "python":
            self.make_results(text)
            if named := re.match(r"# (\w+\.py)\n", text):
                self.farm.write(named[1], text)
            self.python += text
            self.shell(f"{sys.executable} -c {shlex.quote(self.python)}")
        elif text.startswith("export "):
            self.exports += text + "\n"
        else:
            self.make_results(text.partition(" #")[0])
            self.shell(text, status=2 if kind == "refused" else 0)


@pytest.fixture(scope="module")
def readers():
    return {}


@pytest.mark.parametrize(("page", "kind", "text"), list(cases()))
def test_an_example_works(readers, tmp_path, page, kind, text):
    if page not in readers:
        readers[page] = Reader(page, tmp_path)
    readers[page].follow(kind, text)
