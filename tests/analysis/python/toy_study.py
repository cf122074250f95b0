"""A small study, for the tests of tables and figures."""

import json

import farm
from farm.program import ask

SPEC = {
    "replications": 6,
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"toy": {"gpus": {"0.5": 0.2, "1": 0.4, "4": 0.25, "8": 0.15}, "duration": {"exponential": "1h"}}},
    "workload": {"jobs": 500, "mix": {"toy": 1}},
    "sweep": {"workload.load": [0.5, 0.6, 0.85], "policy": ["fifo", "easy"]},
    "record": {"jobs": "first"},
}


def results_of(folder, spec):
    (folder / "spec.json").write_text(json.dumps(spec))
    ask("run", str(folder / "spec.json"), "-o", str(folder / "out.h5"))
    return farm.load(folder / "out.h5")
