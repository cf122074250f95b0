"""The Markdown and LaTeX tables of farm compare, against the runs of the file."""

import re
import shutil
import subprocess

import pytest

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}
STUDY = {
    "replications": 12,
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"toy": {"gpus": {"1": 0.6, "4": 0.25, "8": 0.15}, "duration": {"exponential": "1h"}}},
    "workload": {"jobs": 600, "load": 0.5, "mix": {"toy": 1}},
    "sweep": {"workload.load": [0.3, 0.7, 1.5], "policy": ["fifo", "easy", "sjf+skip"]},
}


def markdown(farm, results, *options):
    """The title, the cells of each row by its name, and the notes."""
    title, table, notes = farm("compare", results, "--format", "markdown", *options).stdout.split("\n\n")
    rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()]
    return title, {row[0]: row[1:] for row in rows if row[0] != "---"}, notes


def test_a_table_is_policies_by_scenarios_in_one_unit_with_the_best_in_bold(farm):
    results = farm.run(STUDY)
    title, rows, _ = markdown(farm, results)
    unit = SECONDS[re.fullmatch(r"Mean wait \((\w+)\) by policy; lower is better\.", title)[1]]
    assert rows.pop("policy") == ["load 0.3", "load 0.7", "load 1.5"]
    means = farm.table(results).groupby(["load", "policy"]).wait_mean.mean() / unit
    for column, load in enumerate([0.3, 0.7]):
        for policy, cells in rows.items():
            mean, low, high = map(float, re.findall(r"[\d.]+", cells[column]))
            assert mean == pytest.approx(means[load, policy], rel=0.005)
            assert low < mean < high
        assert rows[means[load].idxmin()][column].startswith("**")
        assert not rows["fifo"][column].startswith("**")
    assert all(cells[2].startswith("saturated") for cells in rows.values())


def test_losses_and_saturation_are_marked_beside_the_figure(farm):
    results = farm.run(STUDY)
    longest = farm.table(results).query("load == 0.7").groupby("policy").wait_max.mean()
    assert longest["sjf+skip"] > 1.2 * longest["easy"]
    title, rows, notes = markdown(farm, results, "--where", "load=0.7", "--baseline", "easy")
    assert "load 0.7" in title
    letter = re.search(r"\((\w)\) Worse than easy on longest wait: .*sjf\+skip \([\d.]+x\)", notes)[1]
    assert letter in re.search("<sup>(.*)</sup>", rows["sjf+skip"][0])[1]

    _, rows, notes = markdown(farm, results, "--where", "load=1.5", "--metric", "gpu_utilization")
    assert "(a) Saturated" in notes
    assert all(re.match(r"[\d.]+<sup>a", rows[policy][0]) for policy in STUDY["sweep"]["policy"])


def test_a_swept_number_is_headed_by_its_declared_unit(farm):
    results = farm.run({**STUDY, "replications": 2, "sweep": {"failures.node_rate": [1, 10]}})
    assert markdown(farm, results)[1]["failures node rate (faults in 1,000 days)"] == ["mean"]
    _, rows, _ = markdown(farm, results, "--along", "policy")
    assert rows["policy"] == [f"failures node rate (faults in 1,000 days) {rate}" for rate in (1, 10)]


def test_one_replication_has_an_untested_best(farm):
    results = farm.run({**STUDY, "replications": 1})
    _, rows, notes = markdown(farm, results, "--where", "load=0.7")
    best = farm.table(results).query("load == 0.7").set_index("policy").wait_mean.idxmin()
    assert [name for name, cells in rows.items() if cells[0].startswith("**")] == [best]
    assert "not tested" in notes


def test_names_stay_text_and_a_wide_table_fits_the_page(farm):
    names = ["a|b <i> **c**", "\\input{x} 5% & $#_^~`--"]
    loads = [load / 100 for load in range(30, 62, 2)]
    results = farm.run(
        {**STUDY, "variants": {names[0]: {}, names[1]: {"policy": "easy"}}, "sweep": {"workload.load": loads}}
    )
    _, rows, _ = markdown(farm, results)
    assert [re.sub(r"\\(.)", r"\1", name) for name in rows] == ["variant", *names]
    assert r"a\|b \<i\> \*\*c\*\*" in rows

    latex = farm("compare", results, "--format", "latex").stdout
    assert [float(load) for load in re.findall(r"\{c\}\{([\d.]+)\}", latex)] == loads
    assert r"\input" not in latex
    if not shutil.which("pdflatex"):
        pytest.skip("there is no TeX to compile it")
    farm.write("page.tex", r"\documentclass{article}\begin{document}" + latex + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "page.tex"]
    log = subprocess.run(command, cwd=farm.folder, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
    assert "too large" not in log


def test_a_metric_of_the_user_keeps_its_name(farm):
    farm.write("mine.py", "import farm\n@farm.metric\ndef max_gpus(jobs):\n    return jobs.gpus.max()\n")
    results = farm.run({**STUDY, "replications": 2, "sweep": {"policy": ["fifo"]}}, "--plugin", "mine.py")
    assert markdown(farm, results, "--metric", "max_gpus")[0] == r"max\_gpus by policy."
