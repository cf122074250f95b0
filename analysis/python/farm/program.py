"""Asks the farm program, which holds all the statistics."""

import os
import shutil
import subprocess
from pathlib import Path


class FarmError(Exception):
    """Bad input, a question that farm cannot answer, or an action that a run does not allow."""


def find_program() -> str:
    """$FARM_BINARY, or else the one that was built or installed with this package, or else `farm` on the PATH."""
    named = os.environ.get("FARM_BINARY")
    # From a build, from the checkout, after pip's --target, and under a prefix.
    places = ["../../farm", "../../../build/farm", "../bin/farm", "../../../../bin/farm"]
    programs = [named] if named else [*(str(Path(__file__).parent / place) for place in places), "farm"]
    found = next((program for program in programs if shutil.which(program)), None)
    if found is None:
        raise FarmError(f"cannot find the program {named or 'farm'}: put it on the PATH, or set FARM_BINARY to it")
    return found


def ask(*arguments: str) -> str:
    """Runs a command, and gives what it printed."""
    done = subprocess.run([find_program(), *arguments], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise FarmError(done.stderr.strip())
    return done.stdout
