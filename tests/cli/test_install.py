"""The install tree, the .deb, and plug-ins built against them, all away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FARM_BINARY", ROOT / "build/farm")).resolve().parent
TUTORIAL, ON_PLACEMENTS = (ROOT / "docs/guides/cpp-policy.md").read_text().split("## A placement")
SMALL = ["--set", "replications=3", "--set", "workload.jobs=500"]


def shell(script, folder, prefix=None):
    env = dict(os.environ)
    if prefix:
        env["PATH"] = f"{prefix}/bin:{env['PATH']}"
        env["CMAKE_PREFIX_PATH"] = f"{prefix}:{env.get('CMAKE_PREFIX_PATH', '')}"
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, which nothing in it may mind."""
    folder = tmp_path_factory.mktemp("install")
    shell(f"cmake --install '{BUILD}' --prefix first && mv first moved", folder)
    return folder / "moved"


@pytest.fixture(scope="module")
def assorted(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("assorted")
    shutil.copy(ROOT / "tests/cli/plugins/assorted.cpp", folder)
    (folder / "CMakeLists.txt").write_text(
        (ROOT / "examples/deadline/CMakeLists.txt").read_text().replace("deadline", "assorted")
    )
    shell("cmake -S . -B . -DCMAKE_BUILD_TYPE=None && cmake --build .", folder, prefix)
    return folder / "assorted.so"


def sweeps_and_reports(farm, prefix):
    farm.binary = prefix / "bin/farm"
    assert "verdict" in farm("run", prefix / "share/farm/configs/sweep.yaml", *SMALL).stdout
    farm.write("mine.py", "import farm\nfarm.order(lambda job, view: job.gpus, name='narrow')")
    sweep = prefix / "share/farm/configs/sweep.yaml"
    assert "narrow" in farm("run", sweep, *SMALL, "--set=policy=narrow", "--plugin=mine.py", "-o", "mine.h5").stdout
    if shutil.which("npm"):
        farm("report", "results/sweep.h5", "-o", "page.html")
        assert (farm.folder / "page.html").stat().st_size > 100_000


def test_the_install_tree_runs_the_sample_sweep(farm, prefix):
    sweeps_and_reports(farm, prefix)
    assert "\\-\\-dry\\-run" in (prefix / "share/man/man1/farm.1").read_text()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps") or sys.prefix != "/usr", reason="not built on Debian's packages")
def test_the_deb_runs_the_sample_sweep(farm):
    shell(f"cpack --config '{BUILD}/CPackConfig.cmake' && dpkg-deb --extract farm_*.deb root", farm.folder)
    assert "libhdf5" in shell("dpkg-deb --field farm_*.deb Depends", farm.folder)
    sweeps_and_reports(farm, farm.folder / "root/usr")


@pytest.mark.skipif(not os.environ.get("FARM_TEST_WHEEL"), reason="it is two whole builds; set FARM_TEST_WHEEL")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_package_and_the_program(farm, source):
    """scikit-build-core must be importable."""
    options = "--quiet --no-deps --no-index --no-build-isolation"
    shell(f"'{sys.executable}' -m venv --system-site-packages --without-pip env", farm.folder)
    if source == "wheel":
        shell(f"env/bin/python -m pip wheel {options} '{ROOT}'", farm.folder)
    shell(
        f"env/bin/python -m pip install {options} {'*.whl' if source == 'wheel' else f'git+file://{ROOT}'}", farm.folder
    )
    shutil.copy(ROOT / "examples/deadline/study.yaml", farm.folder)
    farm.write("mine.py", "import farm\nfarm.order(lambda job, view: job.estimate, name='deadline')")
    script = "import farm, mine; print(farm.__file__, farm.run('study.yaml', set={'replications': 2}).compare())"
    printed = shell(f'unset PYTHONPATH FARM_BINARY; env/bin/python -c "{script}"', farm.folder)
    assert f"{farm.folder}/env/" in printed and "deadline+easy" in printed
    assert "verdict" in shell(f"env/bin/farm run study.yaml --plugin mine.py {' '.join(SMALL)}", farm.folder)
    assert list(farm.folder.glob("env/**/farm/_native.pyi"))


def test_the_reading_part_of_the_package_installs_with_pip(tmp_path):
    shutil.copytree(ROOT / "analysis/python", tmp_path / "source")
    shell(
        f"'{sys.executable}' -m pip install --no-deps --no-index --no-build-isolation --target site ./source", tmp_path
    )
    assert "/site/farm/" in shell(
        f"PYTHONPATH=site '{sys.executable}' -c 'import farm; print(farm.__file__)'", tmp_path
    )


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("farm com", "compare"),
        ("farm run --dry", "--dry-run"),
        ("farm sit", "site"),
        ("farm site ex", "export"),
        ("farm site export --anon", "--anonymise"),
    ],
)
def test_bash_completes_commands_and_options(prefix, words, offered):
    typed = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}"
    script = f"source share/bash-completion/completions/farm; {typed}; _farm; echo ${{COMPREPLY[@]}}"
    assert shell(script, prefix).split() == [offered]


def test_the_tutorial_goes_from_an_empty_folder_to_a_verdict(farm, prefix):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL))
    for language, name in {"cpp": "deadline.cpp", "cmake": "CMakeLists.txt", "yaml": "study.yaml"}.items():
        assert blocks[language] == (prefix / "share/farm/examples/deadline" / name).read_text()
        farm.write(name, blocks[language])
    printed = shell(blocks["sh"], farm.folder, prefix)
    assert re.search(r"deadline +order +Earliest deadline first", printed)
    assert re.search(r"deadline\+easy .* better", printed)

    with (farm.folder / "build/deadline.so").open("ab") as rebuilt:
        rebuilt.write(b"another build")
    again = ["run", "study.yaml", "--plugin", "build/deadline.so"]
    assert "--overwrite" in farm(*again, status=2).stderr
    assert "60 runs (30 new)" in farm(*again, "--overwrite").stderr


def test_the_example_placement_takes_the_last_node_with_room(farm, prefix):
    shutil.copytree(prefix / "share/farm/examples/last_fit", farm.folder, dirs_exist_ok=True)
    assert re.search(r"```cpp\n(.*?)```", ON_PLACEMENTS, re.DOTALL)[1] in (farm.folder / "last_fit.cpp").read_text()
    shell("cmake -S . -B build -DCMAKE_BUILD_TYPE=None && cmake --build build", farm.folder, prefix)
    plugin = farm.folder / "build/last_fit.so"
    assert "easy+last-fit" in farm("run", "study.yaml", "--plugin", plugin, *SMALL).stdout
    results = replay(farm, plugin, ["last-fit"], "0,10,1,0\n0,10,2,0\n0,10,1,0\n", nodes=3)
    assert [str(nodes) for nodes in farm.table(results, "jobs").nodes] == ["2", "1", "2"]


def replay(farm, plugin, policies, rows, status=0, nodes=1, record="all", **workload):
    farm.write("jobs.csv", "arrival,duration,gpus,rank\n" + rows)
    spec = {
        "cluster": {"nodes": [{"count": nodes, "gpus": 2}]},
        "workload": {"trace": "jobs.csv", **workload},
        "sweep": {"policy": policies},
        "record": {"jobs": record},
    }
    return farm.run(spec, "--plugin", plugin, status=status)


def test_a_plugin_reads_a_further_column(farm, assorted):
    results = replay(farm, assorted, ["by-rank"], "0,10,2,3\n0,10,2,1\n0,10,2,2\n", extra_columns=["rank"])
    assert farm.table(results, "jobs").start.tolist() == [20, 0, 10]


def test_an_order_that_listens_sees_real_nodes_on_a_flat_pool(farm, assorted):
    # Every job takes a whole node and none is recorded, so farm's own parts would keep only a count of GPUs.
    runs = farm.table(replay(farm, assorted, ["node-counter"], "0,10,2,0\n" * 3, nodes=4, record="none"))
    assert (runs.nodes_used.tolist(), runs.held_seen_idle.tolist()) == ([3], [0])


def test_a_recipe_combines_a_plugins_order_admission_and_preemption(farm, assorted):
    results = replay(farm, assorted, ["own-parts"], "0,10,2,2\n4,10,2,1\n", extra_columns=["rank"])
    assert farm.table(results, "jobs").end.tolist() == [20, 14]


def test_plugins_in_both_languages_combine(farm, assorted):
    farm.write("last.py", "import farm\nfarm.placement(lambda job, nodes, view: nodes.number, name='last')")
    replay(farm, assorted, ["fifo"], "0,10,2,2\n0,10,2,1\n", nodes=2, extra_columns=["rank"])
    options = ["--plugin=last.py", "--plugin", assorted, "--set=policy=by-rank+last"]
    results = farm.run(farm.folder / "spec.yaml", *options, output="both.h5")
    assert farm.table(results, "jobs").nodes.tolist() == ["0", "1"]


def test_a_plugin_sees_at_most_twenty_headers(prefix):
    assert 0 < len(list((prefix / "include/farm").rglob("*.hpp"))) <= 20


def test_a_whole_policy_reports_its_own_metric(farm, assorted):
    assert farm.table(replay(farm, assorted, ["greedy"], "0,10,1,0\n20,10,1,0\n")).decisions.tolist() == [4]


def test_a_fault_fails_only_its_own_run(farm, assorted):
    results = replay(
        farm,
        assorted,
        ["easy", "throws", "greedy", "by-rank", "repeats", "repeats-histogram"],
        "0,10,1,0\n1,10,1,0\n",
        status=1,
    )
    runs = farm.table(results)
    assert runs.status.tolist() == ["ok"] + ["failed"] * 5
    for error, cause in zip(
        runs.error[1:], ["out of ideas", "not free", '"rank", which is not', "twice", "twice"], strict=True
    ):
        assert cause in error


def test_what_is_not_a_plugin_for_this_farm_is_refused(farm, assorted):
    other = re.sub(rb"(\d+\.\d+\.\d+\+)[0-9a-f]{12}", rb"\g<1>" + b"0" * 12, assorted.read_bytes())
    cases = {
        farm.write("other.so", other): "was built for farm",
        farm.write("text.so", "not a library"): "cannot load",
        "missing.so": "no such plug-in",
    }
    for file, cause in cases.items():
        assert cause in farm("list", "--plugin", file, status=2).stderr
    assert "already" in farm("list", "--plugin", assorted, "--plugin", assorted, status=2).stderr


def test_a_submitted_job_uses_a_copy_of_the_plugin(farm, assorted):
    farm.write("spec.yaml", (ROOT / "examples/deadline/study.yaml").read_text().replace("deadline+", "by-rank+"))
    script = farm("submit", "spec.yaml", "--plugin", assorted, "--dry-run").stdout
    assert ".slurm/plugin-0/assorted.so" in script
    assert str(assorted) not in script
