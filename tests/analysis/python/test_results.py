import fcntl

import farm
import h5py
import pytest
from toy_study import SPEC, results_of


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("sweep"), SPEC)


def test_one_call_gives_every_table(results):
    assert results.keys == ["load", "policy"]
    assert list(results.runs.policy.unique()) == ["fifo", "easy"]
    measured = results.jobs.query("measured == 1").groupby("run").wait.mean()
    assert list(measured) == pytest.approx(list(results.runs.wait_mean[measured.index]))
    assert list(results.histogram("wait").sum(axis="columns")) == list(results.runs.jobs)
    assert results.series("queue_length").shape == (36, 100)
    assert results.quantity("wait_mean").units == "s"


def test_bad_files_and_questions_get_a_message(results, tmp_path):
    (tmp_path / "cut.h5").write_bytes(results.path.read_bytes()[:5000])
    h5py.File(tmp_path / "foreign.h5", "w").close()
    for name, message in [("missing.h5", "no file"), ("cut.h5", "damaged"), ("foreign.h5", "not a results file")]:
        with pytest.raises(farm.FarmError, match=message):
            farm.load(tmp_path / name)
    with pytest.raises(farm.FarmError, match='did you mean "wait_mean"'):
        results.compare("wait_mena")


def test_selecting_an_option_keeps_the_policies_that_lack_it(tmp_path):
    sweep = {"workload.load": [0.5], "policy": ["fifo", "fgd"], "policy.fgd.popularity": [0.5, 0.9]}
    results = results_of(tmp_path, {**SPEC, "replications": 1, "sweep": sweep})
    assert list(results.select({"popularity": 0.9}).policy) == ["fifo", "fgd"]
    with pytest.raises(farm.FarmError):
        results.select({"popularity": 0.7})


def test_a_file_opens_where_a_lock_is_refused(results):
    with results.path.open("r+b") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert len(farm.load(results.path).runs) == 36


def test_damage_to_any_group_is_named(results, tmp_path):
    content = results.path.read_bytes()
    for name in [b"wait_mean", b"queue_length", b"histograms"]:
        (tmp_path / "bad.h5").write_bytes(content.replace(name, name.upper()))
        with pytest.raises(farm.FarmError, match="is damaged"):
            farm.load(tmp_path / "bad.h5")


def test_a_very_wide_column_is_read_from_its_copy(tmp_path):
    ids = ["é" * 1000, *(f"job{index}" for index in range(20_000))]
    rows = "".join(f"{name},{at},1,1\n" for at, name in enumerate(ids))
    (tmp_path / "jobs.csv").write_text("id,arrival,duration,gpus\n" + rows)
    spec = {"replications": 1, "cluster": SPEC["cluster"], "workload": {"trace": "jobs.csv"}, "record": SPEC["record"]}
    assert list(results_of(tmp_path, spec).jobs.id) == ids
