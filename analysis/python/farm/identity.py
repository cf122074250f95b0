"""A hash of a part's code and of all that it refers to, so that a change redoes its runs and no others."""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_BOOKKEEPING = {"__module__", "__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def build_of(code: Any, *settings: Any) -> str:
    """Comments, layout and the file's place do not count. Installed libraries count by name only."""
    hasher = _Hasher((getattr(code, "__module__", None) or "").partition(".")[0])
    hasher.add((code, settings))
    return hasher.hash.hexdigest()[:12]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions inside it."""
    for instruction in dis.get_instructions(code):
        yield instruction
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)


def _operand(step: dis.Instruction, code: CodeType) -> Any:
    """Python 3.11 does not give the names of a call's keywords as the step's value."""
    return code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval


def _is_filled(cell: CellType) -> bool:
    try:
        return cell.cell_contents is not cell
    except ValueError:
        return False


class _Hasher:
    def __init__(self, own_package: str) -> None:
        self.own_package = own_package
        self.hash = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # Holds each object, so that no other takes its id.

    def add(self, root: Any) -> None:
        pending = [root]
        while pending:
            value = pending.pop()
            if isinstance(value, bytes | bytearray):
                self.hash.update(b"%d:" % len(value) + value)
            elif value is None or type(value) in (bool, int, float, complex, str):
                self.hash.update(ascii(value).encode() + b",")
            elif type(value) is tuple:
                pending += [*value, len(value)]
            elif id(value) in self.seen:
                self.hash.update(b"@%d" % self.seen[id(value)][0])
            else:
                self.seen[id(value)] = len(self.seen), value
                pending += [self.contents(value), type(value).__name__]

    def is_library(self, name: str | None) -> bool:
        package = (name or "").partition(".")[0]
        if package == "farm" or package in sys.builtin_module_names:
            return True
        file = getattr(sys.modules.get(name or ""), "__file__", None) or ""
        return package != self.own_package and file.startswith(_LIBRARY_FOLDERS)

    def contents(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return self.of_function(value)
        if isinstance(value, CodeType):
            steps = (step for step in dis.get_instructions(value) if step.opname != "NOP")
            return tuple((step.opname, _operand(step, value)) for step in steps), value.co_varnames
        if isinstance(value, ModuleType):
            if self.is_library(value.__name__):
                return value.__name__
            return tuple(item for item in vars(value).items() if not item[0].startswith("__"))
        if isinstance(value, type):
            if self.is_library(value.__module__):
                return value.__qualname__
            return value.__bases__, tuple(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
        if isinstance(value, BuiltinFunctionType):
            return value.__qualname__, value.__self__
        if isinstance(value, staticmethod | classmethod):
            return value.__func__
        if isinstance(value, property):
            return value.fget, value.fset
        return self.of_data(value)

    def of_function(self, function: FunctionType) -> Any:
        enclosed = tuple(cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell))
        module = function.__globals__.get("__name__", "")
        if self.is_library(module):
            # A library's wrapper may enclose state of its own; farm's enclose only what the user gave.
            given = (value for value in enclosed if module.startswith("farm.") or isinstance(value, FunctionType))
            return function.__qualname__, tuple(given), vars(function)
        steps = list(_instructions(function.__code__))
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = tuple(function.__globals__.get(name) for name in sorted(names - {"__file__", "__name__"}))
        imported = tuple(self.sources_of(step.argval) for step in steps if step.opname == "IMPORT_NAME")
        defaults = function.__defaults__, function.__kwdefaults__
        return function.__code__, defaults, vars(function), enclosed, used, imported

    @staticmethod
    def sources_of(module: str) -> list[Path]:
        """The user's own file or package behind an import within a function, which may not have been run yet."""
        package = module.partition(".")[0]
        if package in ("", "farm"):
            return []
        for folder in (Path(folder) for folder in sys.path if not folder.startswith(_LIBRARY_FOLDERS)):
            if (folder / f"{package}.py").is_file():
                return [folder / f"{package}.py"]
            if files := sorted((folder / package).rglob("*.py")):
                return files
        return []

    def of_data(self, value: Any) -> Any:
        if type(value) is list:
            return tuple(value)
        if type(value) in (dict, MappingProxyType):
            return tuple(value.items())
        if isinstance(value, set | frozenset):
            return tuple(sorted(build_of(member) for member in value))
        if isinstance(value, Path):
            return value.read_bytes() if value.is_file() else str(value.resolve() if value.is_absolute() else value)
        if hasattr(type(value), "tobytes") and not getattr(getattr(value, "dtype", None), "hasobject", False):
            return value.tobytes(), str(getattr(value, "dtype", "")), getattr(value, "shape", None)
        if hasattr(type(value), "data_ptr"):  # A tensor, whose pickle holds its address.
            return value.tolist()
        if "__wrapped__" in getattr(value, "__dict__", {}) and self.is_library(type(value).__module__):
            return value.__wrapped__
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # Such as an open file or a solver's handle, of which only the type counts.
            return None
        if isinstance(reduced, str):
            return reduced
        return tuple(tuple(item) if isinstance(item, Iterator) else item for item in reduced)
