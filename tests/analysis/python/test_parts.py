"""Parts in Python, against their built-in twins and schedules worked by hand."""

import math
import os
import signal
import sys
import time
from datetime import timedelta

import farm
import numpy
import pandas
import pytest

SPEC = {
    "replications": 2,
    "cluster": {"nodes": [{"count": 4, "gpus": 8}]},
    "sources": {
        "toy": {"gpus": {"0.5": 0.2, "1": 0.4, "4": 0.2, "8": 0.1, "20": 0.1}, "duration": {"exponential": "1h"}}
    },
    "workload": {"jobs": 300, "mode": "batch", "mix": {"toy": 1}},
}


def replay(jobs, nodes=1, gpus=2):
    trace = pandas.DataFrame(jobs, columns=["arrival", "duration", "gpus"]).assign(estimate=lambda log: log.duration)
    cluster = {"nodes": pandas.DataFrame({"gpus": [gpus] * nodes})}
    return {"cluster": {"file": cluster["nodes"]}, "workload": {"trace": trace}, "record": {"jobs": "all"}}


def busy_log():
    random = numpy.random.default_rng(3)
    columns = random.integers(200, size=300).cumsum(), random.integers(1, 2000, 300), random.choice([1, 2, 8, 12], 300)
    return replay(numpy.transpose(columns), nodes=4, gpus=8)


def schedules(spec, *policies, **arguments):
    runs = farm.run(spec, set={"policy": list(policies)}, progress=False, **arguments).runs
    assert (runs.status == "ok").all(), runs.error.max()
    return [runs.fingerprint[runs.policy == policy].tolist() for policy in policies]


@pytest.mark.parametrize("rest", ["easy", "conservative", "skip+rerank"])
def test_an_order_gives_the_schedule_of_its_twin(rest):
    @farm.order(power=0.0)
    def weighed(job, view, power):
        return job.estimate * job.gpus**power - 1000

    mine, twin, fifo = schedules(busy_log(), f"weighed+{rest}", f"sjf+{rest}", f"fifo+{rest}")
    assert mine == twin != fifo


SCORES = {
    "wfp3": lambda job: -((job.wait / job.estimate) ** 3) * job.gpus,
    "unicep": lambda job: -job.wait / (job.estimate * math.log2(max(job.gpus, 2))),
    "f1": lambda job: job.gpus * math.log10(job.estimate) + 870 * math.log10(max(job.arrival, 1)),
}


@pytest.mark.parametrize("name", SCORES)
def test_a_baseline_equals_sorting_the_queue_by_its_formula_at_every_decision(name):
    @farm.policy
    def sorting(view):
        all(view.try_start(job) for job in sorted(view.waiting, key=SCORES[name]))

    farm.order(lambda job, view: SCORES[name](job), name="changing", changes_with_time=True)
    built_in, plain, changing, fifo = schedules(busy_log(), name, "sorting", "changing", "fifo")
    assert built_in == plain == changing != fifo


def test_options_are_swept_and_a_duration_comes_as_seconds():
    @farm.order(sign=1, unit=timedelta(minutes=1), by="estimate", on=True)
    def signed(job, view, sign, unit, by, on):
        assert (unit, on) == (60, True)
        return sign * getattr(job, by)

    spec = {**replay([(0, 10, 2), (0, 20, 2)]), "policy": "signed"}
    assert farm.run(spec, set={"policy.signed.sign": [1, -1]}).jobs.start.tolist() == [0, 10, 20, 0]


def test_a_placement_scores_nodes_for_shares_gangs_and_reservations():
    farm.placement(lambda job, nodes, view: -nodes.free_gpus, name="tight")
    farm.placement(lambda job, nodes, view: nodes.number, name="last")
    mine, twin = schedules(SPEC, "easy+tight", "easy+best-fit")
    assert mine == twin
    spec = {**replay([(0, 9, 1), (0, 9, 4), (0, 9, 1)], nodes=4), "policy": "last"}
    assert farm.run(spec).jobs.nodes.tolist() == ["3", "1-2", "3"]


def test_a_whole_policy_has_state_hooks_stops_and_timers():
    @farm.policy(turn=4.0)
    class Turns:
        def __init__(self, turn):
            self.turn, self.due, self.stopped = turn, {}, None

        def on_start(self, job, view):
            self.due[job] = view.now + self.turn

        def on_stop(self, job, view, reason):
            assert reason == ("finished" if job.time_run >= 6 else "preempted")

        def decide(self, view):
            others = list(view.waiting)
            for job in view.running:
                if others and view.now >= self.due[job]:
                    view.stop(job, restart=1)
            if others and view.try_start(others[0]):
                view.wake_at(view.now + self.turn)

    jobs = farm.run({**replay([(0, 6, 2), (0, 6, 2)]), "policy": "Turns"}).jobs
    assert (jobs.start.tolist(), jobs.end.tolist()) == ([0, 4], [11, 14])


def test_a_whole_policy_resizes_jobs():
    @farm.policy(resizes=True)
    def equal_shares(view):
        jobs = [*view.running, *view.waiting]
        for job in jobs:
            assert (job.min_gpus, job.max_gpus, view.speed(job, 4)) == (1, 4, 4 / job.gpus)
            assert view.resize(job, view.gpus // len(jobs))
        view.reallocate({job: job.nodes for job in jobs})

    spec = {**replay([(0, 100, 2), (10, 5, 8)], nodes=2), "policy": "equal_shares", "hardware": {"resize_cost": "1s"}}
    # The first does 20 s of work by 10 s, and 19 s more by 30 s, when the other ends; the last 61 s take 1 + 30.5 s.
    assert farm.run(spec, set={"workload.elastic": True}).jobs.end.tolist() == [61.5, 30]


def test_a_fault_fails_only_its_run_and_says_why():
    @farm.order
    def raises(job, view):
        return job.duration

    farm.order(lambda job, view: (1, 2), name="pair")
    farm.order(lambda job, view: view.try_start(job), name="acts")
    farm.order(lambda job, view: sys.exit(0), name="exits")
    farm.placement(lambda job, nodes, view: 1, name="scalar")
    farm.policy(lambda view: None, name="idle")
    causes = {"raises": "return job.duration", "pair": "one number", "acts": "only a whole policy", "easy": ""}
    causes |= {"exits": "SystemExit", "scalar": "a number for each", "idle": "no progress"}
    with pytest.warns(UserWarning, match="6 of 7 runs"):
        runs = farm.run(replay([(0, 1, 1)]), set={"policy": list(causes)}).runs
    assert all(cause in error for cause, error in zip(causes.values(), runs.error, strict=True))


def test_processes_share_the_runs_and_change_no_result():
    @farm.order
    def shuffled(job, view):
        return hash((view.seed, job.number)) % 1000

    assert schedules(SPEC, "shuffled", threads=1) == schedules(SPEC, "shuffled", threads=3)
    farm.metric(lambda jobs: time.sleep(0.1) or os.getpid(), name="process")
    assert farm.run(SPEC, set={"replications": 6}, threads=2).runs.process.nunique() == 2


@pytest.mark.parametrize("threads", [1, 2])
def test_a_crash_is_an_error_and_spares_the_caller(threads):
    farm.order(lambda job, view: os.kill(os.getpid(), signal.SIGKILL), name="dies")
    with pytest.raises(farm.FarmError, match="crashed"):
        farm.run({**SPEC, "policy": "dies"}, threads=threads)


def test_ctrl_c_stops_even_a_policy_that_never_returns(request):
    # A shell starts a background job with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    caller = os.getpid()

    @farm.policy
    def stuck(view):
        time.sleep(0.2)
        os.kill(caller, signal.SIGINT)
        time.sleep(100)

    with pytest.raises(KeyboardInterrupt):
        farm.run({**SPEC, "policy": "stuck"}, threads=1)
    assert len(farm.run(SPEC).runs) == 2


def test_an_own_metric_is_compared_like_any_other():
    @farm.metric(units="s", better="lower")
    def my_wait(jobs):
        """The mean wait"""
        return jobs.wait.mean()

    workload = {"jobs": 300, "load": 0.6, "mix": {"toy": 1}}
    results = farm.run({**SPEC, "workload": workload, "metrics": ["my_wait"]}, set={"policy": ["fifo", "sjf+skip"]})
    assert results.runs.my_wait.tolist() == pytest.approx(results.runs.wait_mean.tolist())
    assert results.quantity("my_wait").description == "The mean wait"
    assert set(results.compare("my_wait").metric) == {"my_wait"}
    assert "my_wait" in results._repr_html_()


def test_bad_input_raises_the_programs_message(tmp_path):
    (tmp_path / "bad.yaml").write_text("polcy: easy\n")
    with pytest.raises(farm.FarmError) as from_program:
        farm.program.ask("run", str(tmp_path / "bad.yaml"))
    with pytest.raises(farm.FarmError, match='did you mean "policy"') as from_python:
        farm.run(tmp_path / "bad.yaml")
    assert str(from_python.value) == str(from_program.value)


def test_a_notebook_gets_a_progress_bar(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    farm.metric(lambda jobs: time.sleep(0.2) or 0, name="slow")
    farm.run(SPEC, threads=1)
    shown = capsys.readouterr().err
    assert "of 2 runs" in shown and "\r[" in shown and "\x1b" not in shown
