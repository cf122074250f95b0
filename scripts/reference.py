#!/usr/bin/env python3
"""Writes keys.md, policies.md, metrics.md and commands.md in docs/reference/, from `farm list` and `farm --help`.

usage: scripts/reference.py [FOLDER]    It asks build/farm, or $FARM_BINARY, so build first.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Entry = dict[str, Any]


def farm(*words: str) -> str:
    binary = os.environ.get("FARM_BINARY", ROOT / "build/farm")
    return subprocess.run([binary, *words], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def groups_of(topic: str) -> list[Entry]:
    return list(json.loads(farm("list", topic, "--format", "json"))[topic])


def escaped(text: str) -> str:
    return re.sub(r"[\\*<|$]", r"\\\g<0>", text)


def with_commas(text: str) -> str:
    return re.sub(r"(?<![\d.])\d{5,}", lambda number: f"{int(number[0]):,}", text)


def link(name: str) -> str:
    return f"[`{name}`](#{name.replace(' ', '-')})"


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def key_table(heading: str, keys: Iterable[Entry]) -> str:
    rows = (
        [f"`{key['name']}`", *map(escaped, [key["meaning"], key["default"], with_commas(key["type"])])] for key in keys
    )
    return table([heading, "Meaning", "Default", "Takes"], rows)


def keys_page() -> Iterator[str]:
    yield (
        "Every key of a [spec](spec.md). `workload.load` is written as `workload: {load: 0.8}`, or with its dots in a\n"
        "sweep or `--set`. A `*` stands for a name that you choose, or an entry of a list. The options of each policy\n"
        "are under [Policies](policies.md)."
    )
    groups = groups_of("keys")
    parts = {f"policy.{part['name']}" for group in groups_of("policies") for part in group["entries"]}
    yield ", ".join(link(group["title"]) for group in groups)
    for group in groups:
        yield f"## {group['title']}"
        yield key_table("Key", (key for key in group["entries"] if ".".join(key["name"].split(".")[:2]) not in parts))


def part_section(part: Entry, owners: dict[str, str]) -> Iterator[str]:
    """`owners` has the first part with each table of options, so that none is printed twice."""
    yield f"### {part['name']}"
    sentences = [escaped(part["meaning"]) + ".", escaped(part["details"])]
    if part["parts"]:
        sentences.append(f"It is made of {' + '.join(map(link, part['parts']))}.")
    if part["needs"]:
        sentences.append(f"It needs [`{part['needs']}`](keys.md#{part['needs']}) in the spec.")
    yield "\n".join(filter(None, sentences))
    if part["options"]:
        options = key_table("Option", part["options"])
        owner = owners.setdefault(options, part["name"])
        yield options if owner == part["name"] else f"It has the options of {link(owner)}."


def policies_page() -> Iterator[str]:
    yield (
        "A policy is an order, an admission, a placement and perhaps a preemption, joined by `+` as in `sjf+easy`.\n"
        "Parts that you leave out take their defaults. Options go in a map under the part's name:\n\n"
        "```yaml\npolicy: {order: sjf, conservative: {depth: 20}}\n```"
    )
    groups = groups_of("policies")
    names = ([group["title"], ", ".join(link(part["name"]) for part in group["entries"])] for group in groups)
    yield table(["Group", "Names"], names)
    owners: dict[str, str] = {}
    for group in groups:
        yield f"## {group['title']}\n\n{escaped(group['about'])}"
        if len({part["kind"] for part in group["entries"]}) > 1:
            yield table(["Part", "Kind"], ([link(part["name"]), part["kind"]] for part in group["entries"]))
        for part in group["entries"]:
            yield from part_section(part, owners)


def metrics_page() -> Iterator[str]:
    yield (
        "Each metric is a column of `/runs` in the [results file](results.md), and a name for `--metric`. A share\n"
        "runs from 0 to 1. A metric that does not apply to a run is NaN."
    )
    for group in groups_of("metrics"):
        yield f"## {group['title']}\n\n{escaped(group['about'])}"
        rows = ([f"`{row['name']}`", escaped(row["meaning"]), row["unit"], row["better"]] for row in group["entries"])
        yield table(["Metric", "Meaning", "Unit", "Better"], rows)


def commands_page() -> Iterator[str]:
    _, _, listed, *notes = farm("--help").strip().split("\n\n")
    commands = re.findall(r"^  (\w+(?: \w+)?)  +(.*)", listed, re.MULTILINE)
    yield table(["Command", "What it does"], ([link(f"farm {name}"), escaped(what)] for name, what in commands))
    yield from notes
    for name, _ in commands:
        yield f"## farm {name}\n\n```text\n{farm(*name.split(), '--help').strip()}\n```"


PAGES = {
    "keys": ("Spec keys", "farm list keys", keys_page),
    "policies": ("Policies", "farm list policies", policies_page),
    "metrics": ("Metrics", "farm list metrics", metrics_page),
    "commands": ("Commands", "farm --help", commands_page),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs/reference"
    for page, (title, command, paragraphs) in PAGES.items():
        origin = f"*`scripts/reference.py` generates this page from `{command}`. To change it, edit the declarations.*"
        (folder / f"{page}.md").write_text("\n\n".join([f"# {title}", origin, *paragraphs()]) + "\n", "utf-8")
