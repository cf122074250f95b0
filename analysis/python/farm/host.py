"""The farm program inside this interpreter, where it can call parts in Python. The native module calls back to here."""

import ctypes
import io
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from farm.identity import build_of
from farm.parts import METRICS, PARTS, Metric, Part, declared_parts, traceback_text
from farm.program import FarmError


def run_here(program: str, words: list[str]) -> tuple[int, str]:
    """Gives a command's exit status and error. The process is fit for nothing else afterwards."""
    from farm import _native

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Runs fill the cores already, and sums must not depend on the number of threads.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)  # Its pool of threads would not outlive a fork.
    if any(word.endswith(".so") for word in words):
        ctypes.CDLL(_native.__file__, mode=os.RTLD_GLOBAL)  # Plug-ins in C++ call the engine there.
    status, error = _native.run_program(os.fsencode(program), [os.fsencode(word) for word in words])
    return status, error.decode(errors="replace")


def main(program: str, words: list[str]) -> int:
    """Where the program goes when a plug-in is a .py file."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        status, error = run_here(program, words)
    except ImportError as fault:
        status = 2
        error = (
            f"farm: error: {sys.executable} cannot load farm's native module: {fault}\n"
            "  set FARM_PYTHON to the version of Python that farm was built for, or install farm into this one with pip"
        )
    if error:
        print(error, file=sys.stderr)
    return status


def _import_plugin(file: Path) -> None:
    # A submitted job runs a copy, which stands in for its original.
    note = Path(f"{file}.origin")
    origin = Path(os.fsdecode(note.read_bytes())) if note.exists() else file.absolute()
    module = ModuleType(f"farm_plugin_{file.stem}" if file.stem in sys.modules else file.stem)
    module.__file__ = str(origin)
    sys.modules[module.__name__] = module
    sys.path.append(str(origin.parent))
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except BaseException as fault:
        raise FarmError(f"the plug-in {file} failed to load:\n{traceback_text(fault, fault.__traceback__)}") from None


def load(files: list[str]) -> tuple[list[Part], list[Metric]]:
    """Imports plug-ins, and gives all that has been declared, each with its build."""
    declared_in: dict[str, str] = {}
    for file in files:
        before = [*PARTS.items(), *METRICS.items()]
        _import_plugin(Path(file))
        for name, declared in [*PARTS.items(), *METRICS.items()]:
            if (name, declared) not in before and declared_in.setdefault(name, file) != file:
                raise FarmError(f'{file} declares "{name}", which is already in {declared_in[name]}')
    for part in PARTS.values():
        uses = PARTS.get(part.placement) if part.kind == "policy" else None
        switches = part.changes_with_time, part.resizes, part.tunes_batches
        traits = part.kind, switches, part.placement, uses and (uses.code, uses.options)
        part.build = build_of(part.code, part.options, traits)
    for metric in METRICS.values():
        metric.build = build_of(metric.code, metric.units, metric.better, metric.all_jobs)
    if PARTS or METRICS:
        import_module("pandas" if METRICS else "numpy.random")  # Once, and not in each worker.
    return declared_parts(), list(METRICS.values())


def fork() -> int:
    sys.stdout.flush()
    sys.stderr.flush()
    return os.fork()
