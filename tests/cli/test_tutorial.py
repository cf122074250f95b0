"""docs/tutorial/README.md, followed block by block in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial/README.md"


def test_the_commands_print_what_the_page_shows(farm):
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert [language for language, _ in blocks if language != "yaml"] == ["sh", "text"] * 5
    for language, block in blocks:
        if language == "yaml":
            farm.write(re.match(r"name: (\w+)", block)[1] + ".yaml", block)
        elif language == "sh":
            program, *arguments = shlex.split(block)
            assert program == "farm"
            printed = farm(*arguments).stdout
        else:
            for excerpt in filter(None, block.split("...\n")):
                assert excerpt in printed
                printed = printed.partition(excerpt)[2]

    waits = farm.table(farm.folder / "results/queue.h5").groupby("load").wait_mean
    for load in (0.5, 0.8):
        assert waits.mean()[load] == pytest.approx(3600 * load / (1 - load), abs=2 * waits.sem()[load])
