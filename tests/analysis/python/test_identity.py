"""A part's hash changes with whatever could change its answers."""

import pytest
from farm.identity import build_of

SCALED = """
import functools
class Scaled:
    def __init__(self, inner, factor):
        functools.update_wrapper(self, inner)
        self.factor = factor
    def __call__(self, job):
        return self.factor * self.__wrapped__(job)
part = Scaled(abs, %s)
"""
DISPATCHED = """
import functools
@functools.singledispatch
def part(job): return 0
part.register(int, lambda job: %s)
"""
EDITS = {
    "keyword": ("def cost(a=0, b=0): return a - b\ndef part(job): return cost(%s=job)", "a", "b"),
    "attribute": ("def part(job): return part.weight * job\npart.weight = %s", 1, 2),
    "read-only dict": ("import types\nW = types.MappingProxyType({0: %s})\ndef part(job): return W[job]", 1, 2),
    "folder": ("import pathlib\nP = pathlib.Path('%s')\ndef part(job): return (P / 'w').read_text()", "v1", "v2"),
    "own wrapper": (SCALED, 1, -1),
    "overload": (DISPATCHED, 1, 2),
}


def build_of_source(source):
    names = {"__name__": "mine"}
    exec(source, names)
    return build_of(names["part"])


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_the_hash(edit):
    source, before, after = EDITS[edit]
    assert build_of_source(source % before) == build_of_source("# A comment\n" + source % before)
    assert build_of_source(source % before) != build_of_source(source % after)


def test_a_package_that_is_imported_within_a_part_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_models").mkdir()
    (tmp_path / "own_models/__init__.py").touch()
    builds = set()
    for weight in (1, 2):
        (tmp_path / "own_models/linear.py").write_text(f"WEIGHT = {weight}")
        builds.add(build_of_source("def part(job):\n    from own_models import linear\n    return linear.WEIGHT"))
    assert len(builds) == 2
