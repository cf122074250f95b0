"""The shape of the source tree: includes run one way, folders stay small, and a plug-in sees little."""

import graphlib
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["engine", "policies", "experiments", "analysis"]
SOURCE_SUFFIXES = {".cpp", ".hpp", ".py", ".ts"}


def source_files():
    files = (file.relative_to(ROOT) for layer in LAYERS for file in (ROOT / layer).rglob("*"))
    return [file for file in files if file.suffix in SOURCE_SUFFIXES and "node_modules" not in file.parts]


def includes_of(file):
    return [Path(name) for name in re.findall(r'^#include "(.+?)"', (ROOT / file).read_text("utf-8"), re.MULTILINE)]


def test_no_folders_include_each_other():
    """A folder and its subfolder count as two."""
    needs = defaultdict(dict)
    for file in source_files():
        for header in includes_of(file):
            if header.parent != file.parent:
                needs[file.parent][header.parent] = f"{file} includes {header}"
    assert Path("engine/model") in needs[Path("engine/kernel")]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        pytest.fail("\n".join(needs[user][used] for used, user in zip(cycle, cycle[1:], strict=False)))


def test_no_folder_has_over_30_source_files():
    sizes = Counter(file.parent for file in source_files())
    assert {str(folder): size for folder, size in sizes.items() if size > 30} == {}


def test_a_plug_in_sees_at_most_20_headers():
    seen = set()
    unread = includes_of(Path("policies/plugin.hpp"))
    while unread:
        header = unread.pop()
        if header not in seen:
            seen.add(header)
            unread += includes_of(header)
    assert 0 < len(seen) <= 20, sorted(map(str, seen))
