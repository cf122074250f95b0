"""Desktop grids: schedules worked by hand, closed forms, and the published findings."""

import math
from pathlib import Path

import pytest
from pytest import approx

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
RULES = [
    "round-robin",
    "geometric-mean",
    "job-weighted",
    "longest-idle",
    "speed-survival",
    "recent-mean",
    "learned",
    "idle-oracle",
]
ALWAYS_IDLE = {"states": {"idle": {"length": "1d"}}}
ALWAYS_DRAWING = {"states": {"drawing": {"gpu": "drawing", "length": "1d"}}}


def spec_of(grid, duration, tasks=1, nodes=None, **more):
    return {
        "replications": 1,
        "cluster": {"nodes": nodes or [{"count": 1, "gpus": 1}]},
        "sources": {"tasks": {"gpus": 1, "duration": duration, "class": "task"}},
        "workload": {"mode": "batch", "mix": "tasks", "jobs": tasks, "estimate_error": 1},
        "grid": grid,
        **more,
    }


def runs_of(farm, spec, *options):
    runs = farm.table(farm.run(spec, "--overwrite", *options))
    assert set(runs.status) == {"ok"}
    return runs


def one_run(farm, *arguments, **more):
    return runs_of(farm, spec_of(*arguments, **more)).iloc[0]


def owners_with(length, **more):
    return {"states": {"idle": {"length": length, **more}, "busy": {"gpu": "busy", "length": {"exponential": 9.27}}}}


def power_law(shape, **more):
    return owners_with({"pareto": {"minimum": 1, "shape": shape}}, **more)


def per_period(run, amount):
    return amount / (run.owner_changes / 2)


def write_log(farm, **hosts):
    """A letter a second: idle, cpu, gpu, key press, drawing, or little memory."""
    cells = {"i": "0,0,0,,", "c": "90,0,0,,", "g": "0,95,0,,", "k": "0,0,1,,", "d": "0,48,1,60,", "m": "0,0,0,,100"}
    rows = [f"{time},{host},{cells[state]}" for host, states in hosts.items() for time, state in enumerate(states)]
    farm.write("log.csv", "\n".join(["time,host,cpu_percent,gpu_percent,input,fps,free_memory_mib", *rows]))
    return {"log": "log.csv"}


def test_a_task_loses_the_piece_in_flight_and_goes_on_in_the_next_gap(farm):
    # It works from 1.1 s to 5 s, and keeps 3 pieces. The other 2 take from 9.1 s to 11.1 s.
    run = one_run(farm, {"owners": write_log(farm, pc="iiiiikggiiiiii"), "piece": 1}, 5)
    assert run.makespan == approx(11.1)
    assert run.interruptions == 1
    assert run.lost_work == approx(0.9 / 5.9)
    assert run.owner_delay_max == approx(0.1)
    assert run.guest_throughput == approx(5 / 11.1)
    assert run.monitoring_cost == approx(0.2 / 11.1)


@pytest.mark.parametrize(("sharing", "end"), [("fine-grained", 3.1), ("screensaver", 8.1)])
def test_only_a_screensaver_waits_for_the_cpu(farm, sharing, end):
    run = one_run(farm, {"owners": write_log(farm, pc="ccccciiiiii"), "sharing": sharing, "wait": 1}, 2)
    assert run.makespan == approx(end)


def test_a_host_without_free_video_memory_is_not_used(farm):
    spec = spec_of({"owners": write_log(farm, pc="mmmmmiiiiii")}, 2)
    assert runs_of(farm, spec).makespan[0] == approx(3.1)
    assert runs_of(farm, spec, "--set", "sources.tasks.gpu_memory=1GiB").makespan[0] == approx(8.1)


def test_a_search_fetches_each_piece_once_and_resumes_a_broken_transfer(farm):
    # A piece takes 2 s to fetch. The first gap brings 1.4 s of one; from 5.1 s follow 4 x (0.5 + 1) + 0.6 + 2 s.
    spec = {
        "replications": 1,
        "cluster": {"nodes": [{"gpus": 1}]},
        "workload": {"search": {"queries": 2, "pieces": 2, "database": "4MiB", "query_time": 2}},
        "grid": {"owners": write_log(farm, pc="iiig" + "i" * 20), "link": {"latency": 0.5, "bandwidth": 8.388608}},
    }
    run = runs_of(farm, spec).iloc[0]
    assert run.jobs == 4
    assert run.makespan == approx(13.7)
    assert run.transfer_cost == approx(6.5 / 13.7)


def test_survival_and_remainder_follow_the_power_law(farm):
    shape, age, more = 2.5, 2, 1
    young, old = (
        one_run(farm, {"owners": power_law(shape), "wait": wait, "check": 0, "piece": "0.1ms"}, work)
        for wait, work in [(age, 20_000), (age + more, 10_000)]
    )
    survival = per_period(old, old.interruptions) / per_period(young, young.interruptions)
    assert survival == approx((age / (age + more)) ** shape, rel=0.03)
    assert 20_000 / young.interruptions == approx(age / (shape - 1), rel=0.06)


@pytest.mark.parametrize("shape", [0.8, 1, 1.5])
def test_usable_time_per_period(farm, shape):
    wait, cap = 3, 100
    usable = math.log(cap / wait) if shape == 1 else (wait ** (1 - shape) - cap ** (1 - shape)) / (shape - 1)
    work = round(80_000 * usable)
    run = one_run(farm, {"owners": power_law(shape, longest=cap), "wait": wait, "check": 0, "piece": "1ms"}, work)
    assert per_period(run, work) == approx(usable, rel=0.06)


def test_pieces_finished_per_period(farm):
    wait, piece, cap = 1, 0.7, 30
    expected = sum(1 / (wait + k * piece) for k in range(1, 100) if wait + k * piece <= cap)
    run = one_run(farm, {"owners": power_law(1, longest=cap), "check": 0, "piece": piece}, 200_000 * piece)
    assert per_period(run, 200_000) == approx(expected, rel=0.03)


def test_the_default_owners_give_half_of_their_time_and_a_screensaver_under_half_of_that(farm):
    runs = runs_of(farm, CONFIGS / "cycle-sharing.yaml", "--set", "replications=10")
    means = runs.groupby("sharing").guest_throughput.mean()
    assert means["fine-grained"] == approx(10.27 / 20.54, rel=0.05)
    assert means["screensaver"] == approx(4.56 / 20.54, rel=0.07)
    assert means["fine-grained"] / means["screensaver"] == approx(2.25, rel=0.07)
    assert runs.owner_delay_max.max() <= 0.1


def test_hosts_that_are_switched_off_give_nothing(farm):
    grid = {"owners": ALWAYS_IDLE, "power": {"uptime": {"exponential": "1h"}, "downtime": "3h"}}
    run = one_run(farm, grid, "10000h")
    assert run.guest_throughput == approx(0.25, rel=0.03)
    assert run.owner_delay_max == 0


@pytest.mark.parametrize(
    ("frames", "share", "rate"),
    [({}, 0.49, 60), ({"floor": 30, "block": "10ms"}, 20 / 28.5, 1000 / 28.5), ({"floor": 50}, 0.575, 50)],
)
def test_a_guest_takes_the_whole_blocks_that_the_floor_leaves(farm, frames, share, rate):
    run = one_run(farm, {"sharing": "frame-rate", "owners": ALWAYS_DRAWING, "frames": frames}, "1h")
    assert run.guest_throughput == approx(share, rel=0.002)
    assert run.frame_rate_mean == approx(rate, rel=0.002)
    assert run.time_under_floor == 0


def test_the_published_piece_gives_half_speed_at_54_frames_and_so_breaks_a_floor_of_60(farm):
    owners = {"states": {"drawing": {"gpu": "drawing", "frame_time": "8.76ms", "length": "1d"}}}
    run = one_run(farm, {"sharing": "frame-rate", "owners": owners, "frames": {"piece": "9.26ms"}}, "1h")
    assert (run.guest_throughput, run.frame_rate_mean) == approx((0.5, 54), rel=0.002)
    assert run.time_under_floor == approx(run.makespan, rel=0.002)


def test_only_frame_sharing_keeps_the_floor_when_the_owner_begins_to_draw(farm):
    grid = {"owners": write_log(farm, pc="iiiiiddddd"), "piece": 0.7}
    runs = runs_of(farm, spec_of(grid, 100, sweep={"grid.sharing": ["fine-grained", "frame-rate"]}))
    assert runs.time_under_floor[0] == approx(runs.interruptions[0] * (0.3 + 0.008))
    assert runs.time_under_floor[1] == 0


def test_the_floor_is_never_broken(farm):
    runs = runs_of(farm, CONFIGS / "frame-rate.yaml")
    assert (runs.time_under_floor == 0).all()
    assert (runs.frame_rate_mean >= runs["floor"]).all()
    assert runs.groupby("floor").guest_throughput.mean().is_monotonic_decreasing


def test_rates_that_tie_on_the_geometric_mean_differ_for_a_job(farm):
    nodes = [{"gpus": 1, "rates": {"a": 2, "b": 2}}, {"gpus": 1, "rates": {"a": 4, "b": 1}}]
    grid = {"owners": ALWAYS_IDLE, "wait": 0, "check": 0, "benchmark": 5, "operations": {"task": {"a": 0.9, "b": 0.1}}}
    spec = spec_of(grid, 1000, nodes=nodes, sweep={"policy": ["geometric-mean", "job-weighted"]})
    spec["cluster"]["shuffle"] = False
    runs = runs_of(farm, spec)
    assert list(1000 / (runs.makespan - 5)) == approx([2, 3.077], rel=0.001)
    assert list(runs.monitoring_cost) == approx(list(5 / runs.makespan))


@pytest.mark.parametrize(
    ("policy", "interruptions"), [("first-fit", 1), ("longest-idle", 1), ("recent-mean", 0), ("idle-oracle", 0)]
)
def test_rules_choose_by_what_they_know(farm, policy, interruptions):
    # At 30 s, a has been idle longer and is about to be used; b has had the longer gaps.
    owners = write_log(farm, a="iig" + "i" * 30 + "g" * 20, b="i" * 20 + "g" + "i" * 40)
    farm.write("jobs.csv", "arrival,duration,estimate,gpus\n0,0.5,0.5,1\n30,10,10,1\n")
    spec = spec_of({"owners": owners}, 1, nodes=[{"count": 2, "gpus": 1}], policy=policy)
    del spec["sources"]
    assert runs_of(farm, spec | {"workload": {"trace": "jobs.csv"}}).interruptions[0] == interruptions


def test_round_robin_takes_turns(farm):
    nodes = [{"gpus": 1, "rates": {"a": rate}} for rate in (1, 2, 4)]
    farm.write("jobs.csv", "arrival,duration,gpus\n" + "".join(f"{10 * n},8,1\n" for n in range(4)))
    spec = spec_of({"owners": ALWAYS_IDLE}, 1, nodes=nodes, policy="round-robin", record={"jobs": "all"})
    spec["cluster"]["shuffle"] = False
    del spec["sources"]
    jobs = farm.table(farm.run(spec | {"workload": {"trace": "jobs.csv"}}), "jobs")
    assert list(jobs.end - jobs.start) == approx([8, 4, 2, 8])


def test_selection_rules_rank_as_published(farm):
    runs = runs_of(farm, CONFIGS / "resource-selection.yaml")
    times = runs.groupby(["piece", "policy"]).jct_mean.mean()
    for time in (times["short"], times["whole-task"]):
        assert time["job-weighted"] < 0.9 * time["geometric-mean"]
        assert time.idxmin() == "idle-oracle"
    time = times["whole-task"]
    assert time["longest-idle"] < 0.9 * time["random"]
    assert time["learned"] < time["job-weighted"]


def test_longest_idle_beats_random_on_equal_hosts_with_the_default_owners(farm):
    spec = spec_of({"task_data": "100MiB"}, "2h", 4, [{"count": 30, "gpus": 1}], replications=5)
    means = runs_of(farm, spec | {"sweep": {"policy": ["random", "longest-idle"]}}).groupby("policy")
    assert means.interruptions.mean()["longest-idle"] < means.interruptions.mean()["random"] / 2
    assert means.makespan.mean()["longest-idle"] < means.makespan.mean()["random"]


def test_longest_idle_ties_with_random_under_exponential_lengths(farm):
    spec = spec_of({"owners": owners_with({"exponential": 11.27}), "task_data": "100MiB"}, "5h", 4)
    spec |= {"cluster": {"nodes": [{"count": 30, "gpus": 1}]}, "sweep": {"policy": ["random", "longest-idle"]}}
    runs = runs_of(farm, spec)
    assert runs.interruptions[1] == approx(runs.interruptions[0], rel=0.05)
    assert runs.makespan[1] == approx(runs.makespan[0], rel=0.01)


def test_other_parts_work_on_a_grid_and_the_rules_work_off_it(farm):
    policies = ["easy", "conservative", "sjf+skip", "srtf", "fgd", "gpu-aware", "slurm"]
    nodes = [{"count": 4, "gpus": 1}]
    on_grid = spec_of({"link": "lan"}, {"exponential": 60}, 30, nodes, sweep={"policy": policies})
    assert (runs_of(farm, on_grid).jobs == 30).all()
    cluster = {
        "cluster": {"nodes": [{"count": 8, "gpus": 8}]},
        "workload": {"mix": "inference", "jobs": 200, "load": 1},
    }
    runs = runs_of(farm, cluster | {"replications": 1, "sweep": {"policy": ["first-fit", *RULES[1:]]}})
    assert runs.fingerprint.nunique() == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cluster": {"nodes": [{"gpus": 2}]}}, "one GPU"),
        ({"workload": {"mode": "batch", "mix": "training"}}, "one whole GPU"),
        ({"grid": {"sharing": "finegrained"}}, 'did you mean "fine-grained"'),
        ({"grid": {"owners": ALWAYS_DRAWING}}, "no owner is ever"),
        ({"grid": {"owners": ALWAYS_DRAWING, "sharing": "frame-rate", "frames": {"floor": 120}}}, "no owner is ever"),
        ({"grid": {"owners": power_law(1)}}, "infinite mean"),
        ({"grid": {"owners": owners_with(0)}}, "mean length"),
        ({"grid": {"owners": owners_with(5, next="bussy")}}, 'did you mean "busy"'),
        ({"grid": {"operations": {"task": "compute"}}}, "no node group has a rate"),
        ({"grid": {"frames": {"display": 30}}}, "below the floor"),
        ({"workload": {"mix": "tasks", "search": {}}}, "a batch of its own"),
    ],
)
def test_bad_specs_are_refused(farm, change, message):
    assert message in farm.refusal(spec_of({}, 10) | change)


def test_gaps_too_short_for_any_work_fail_the_run(farm):
    results = farm.run(spec_of({"owners": owners_with(1)}, 10), status=1)
    assert "stalled" in farm.table(results).status[0]
