"""The manual agrees with the program and with the tree: generated pages, links, and the index of ready specs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from conftest import ROOT, Farm

GENERATED = ["keys", "policies", "metrics", "commands"]
NOT_SOURCE = re.compile(r"build.*|node_modules|__pycache__|\.git|\..*_cache|.*\.egg-info")
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)


def files_under(folder):
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not NOT_SOURCE.fullmatch(name)]
        yield from (Path(parent, name) for name in names)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    environment = {**os.environ, "FARM_BINARY": str(Farm(folder).binary)}
    subprocess.run([sys.executable, ROOT / "scripts/reference.py", folder], env=environment, check=True)
    return {page: (folder / f"{page}.md").read_text("utf-8") for page in GENERATED}


@pytest.mark.parametrize("page", GENERATED)
def test_a_generated_page_is_up_to_date(generated, page):
    written = (ROOT / f"docs/reference/{page}.md").read_text("utf-8")
    assert written.splitlines() == generated[page].splitlines(), "run scripts/reference.py"


def test_the_reference_has_all_that_the_schema_and_the_man_page_name(farm, generated):
    schema = json.loads(farm("describe", "schema").stdout)["properties"]
    for key in schema["sweep"]["properties"]:
        steps = key.split(".")
        if steps[0] == "policy" and f"### {''.join(steps[1:2])}\n" in generated["policies"]:
            assert f"`{steps[-1]}`" in generated["policies"], key
        else:
            assert f"| `{key}` |" in generated["keys"]
    commands = re.findall(r"^\.SS \\&(farm[a-z ]*[a-z])", farm("describe", "man").stdout, re.MULTILINE)
    assert commands == re.findall(r"^## (.*)", generated["commands"], re.MULTILINE)


def anchors_of(text):
    """As GitHub makes them from headings."""
    anchors = set()
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", text), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        anchor = first = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def leads_somewhere(target, page):
    path, _, anchor = unquote(target).partition("#")
    file = page.parent / path if path else page
    return file.exists() and (not anchor or file.suffix != ".md" or anchor in anchors_of(file.read_text("utf-8")))


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text("utf-8")))
    targets = re.findall(r'(?:\]\(|^\[[^^\]]+\]: +|\b(?:src|href)=")([^\s)"]+)', prose, re.MULTILINE)
    return [target for target in targets if not re.match(r"\w+:", target) and not leads_somewhere(target, page)]


def test_the_link_checker_finds_what_is_broken(farm):
    farm.write("other.md", "# A `b.c`, d\n\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    good = ["other.md", "other.md#a-bc-d", "other.md#twice-1", "#own", "https://example.org/gone"]
    bad = ["gone.md", "other.md#comment", "other.md#twice-2", "#gone"]
    page = farm.write("page.md", "# Own\n" + "".join(f"[`a`\nb]({target})\n" for target in good + bad))
    assert broken_links(page) == bad


def test_no_link_is_broken():
    pages = [file for file in files_under(ROOT) if file.suffix == ".md"]
    assert ROOT / "docs/reference/keys.md" in pages
    assert [f"{page.relative_to(ROOT)}: {target}" for page in pages for target in broken_links(page)] == []


def test_every_page_that_a_file_names_exists():
    """Such as a page that a comment, a message or a ready spec sends the reader to."""
    pattern = r"(?<![\w/.-])docs/[\w/-]*(?:\.md(?:#[\w-]+)?|\.png|/)(?![\w*{])"
    named = {
        (str(file.relative_to(ROOT)), target)
        for file in files_under(ROOT)
        if file.is_file() and ROOT / "results" not in file.parents
        for target in re.findall(pattern, file.read_text("utf-8", "replace"))
    }
    assert len(named) > 10
    assert sorted(place for place in named if not leads_somewhere(place[1], ROOT / "README.md")) == []


READY_SPECS = sorted(str(spec.relative_to(ROOT / "configs")) for spec in ROOT.glob("configs/**/*.yaml"))


def index_rows():
    """Each spec with its question, its time and what it needs."""
    pattern = r"^\| \[.*?\]\((.*?)\) \| (.*?) \| (.*?) \|(.*)\|$"
    return re.findall(pattern, (ROOT / "configs/README.md").read_text("utf-8"), re.MULTILINE)


def test_the_index_gives_each_ready_spec_a_question_and_a_time():
    assert sorted(spec for spec, question, time, _ in index_rows() if "?" in question and time) == READY_SPECS


@pytest.mark.parametrize(("spec", "needs"), [(row[0], row[3]) for row in index_rows()])
def test_a_ready_spec_loads_without_traces_or_says_which_to_fetch(farm, spec, needs):
    fetches = re.findall(r"farm fetch [\w-]+", needs)
    path = ROOT / "configs" / spec
    assert re.findall(r"farm fetch [\w-]+", path.read_text("utf-8")) == fetches
    done = farm("status", path, status=2 if fetches else 0, env={"FARM_TRACES": str(farm.folder)})
    assert not fetches or any(fetch in done.stderr for fetch in fetches)
