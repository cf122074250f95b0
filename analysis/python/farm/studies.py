"""Runs a spec from Python, in a copy of this process that has its parts, and whose faults cannot harm it."""

import codecs
import json
import os
import pty
import signal
import sys
import tempfile
import traceback
import tty
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

import farm._native  # noqa: F401 (Before the fork, so that it is loaded only once.)
from farm.host import fork, run_here
from farm.program import FarmError
from farm.results import Results
from farm.specs import Settings, Spec, written

CLEAR_LINE = "\r\x1b[K"


def _be_the_program(words: list[str], messages: int, printed: IO[bytes], outcome: IO[bytes]) -> NoReturn:
    try:
        os.dup2(printed.fileno(), 1)
        os.dup2(messages, 2)
        sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="replace")
        os.environ["TERM"] = "xterm"
        outcome.write(json.dumps(run_here("", words)).encode())
        outcome.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _relay(messages: int, shown: bool) -> None:
    """Until the program has ended."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with suppress(OSError):  # As a terminal ends.
        while data := os.read(messages, 65536):
            text = decoder.decode(data)
            if shown:
                # A notebook goes back to the start of a line, but cannot clear it.
                sys.stderr.write(text if sys.stderr.isatty() else text.replace(CLEAR_LINE, f"\r{' ' * 79}\r"))
                sys.stderr.flush()


def command(words: list[str], shows_messages: bool = False) -> str:
    """Runs a command with the parts that have been declared, and gives what it printed."""
    draws_a_bar = shows_messages and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    messages, their_end = pty.openpty() if draws_a_bar else os.pipe()
    if draws_a_bar:
        tty.setraw(their_end)
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as outcome:
        child = fork()
        if child == 0:
            os.close(messages)
            _be_the_program(words, their_end, printed, outcome)
        os.close(their_end)
        try:
            _relay(messages, shows_messages)
        except KeyboardInterrupt:
            os.kill(child, signal.SIGINT)
            _relay(messages, shows_messages)
            raise
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            os.close(messages)
        printed.seek(0)
        outcome.seek(0)
        status, error = json.loads(outcome.read() or '[1, "farm: error: the process crashed or was killed"]')
        if error or status > 1:
            raise FarmError(error or "farm: error: interrupted by a signal")
        return printed.read().decode(errors="replace")


def run(
    spec: Spec,
    *,
    set: Settings | None = None,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    plugins: Sequence[str | os.PathLike[str]] = (),
    progress: bool = True,
) -> Results:
    """As `farm run`. Without an `output`, the file lasts as long as the results do; with one, stored runs are kept.

    Raises FarmError for bad input. A run that fails gives a warning, and its reason is in `runs.error`.
    """
    scratch = tempfile.TemporaryDirectory(prefix="farm-")
    path = Path(scratch.name, "results.h5") if output is None else Path(output)
    try:
        file, overrides, folder = written(spec, set, Path(scratch.name), Path(f"{path}.inputs"))
        context = [f"--spec-folder={folder.absolute()}", *(f"--plugin={Path(name).absolute()}" for name in plugins)]
        words = ["run", f"--output={path}", *context, *(f"--set={text}" for text in overrides)]
        words += ["--overwrite"] * overwrite + [f"--threads={threads}"] * (threads is not None)
        summary = command([*words, "--", str(file)], progress)
    except BaseException:
        scratch.cleanup()
        raise
    results = Results(path)
    results.summary, results._context, results._scratch = summary, context, scratch
    if errors := results.runs.error[results.runs.status != "ok"].tolist():
        warnings.warn(f"{len(errors)} of {len(results.runs)} runs did not finish; the first: {errors[0]}", stacklevel=2)
    return results
