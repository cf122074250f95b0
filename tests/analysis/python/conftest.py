"""These tests import the package that was built beside the program."""

import os
import sys
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "agg"
PROGRAM = Path(os.environ.get("FARM_BINARY", Path(__file__).resolve().parents[3] / "build/farm")).resolve()
sys.path.insert(0, str(PROGRAM.parent / "python"))


@pytest.fixture(autouse=True)
def nothing_stays_declared():
    from farm import parts

    yield
    parts.PARTS.clear()
    parts.METRICS.clear()
