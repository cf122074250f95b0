"""The keys for Slurm's partitions, reservations, accounts and limits, on schedules worked by hand."""

import pytest

NODES = [
    {"name": "old", "gpus": 4, "cpus": 16, "model": "V100", "pools": ["batch"]},
    {"name": "new", "gpus": 4, "cpus": 16, "model": "A100", "pools": ["batch"]},
]


def spec_of(farm, rows=("a,0,100,1,1,,,,",), **keys):
    header = "id,arrival,duration,gpus,cpus,user,project,qos,pool,estimate"
    farm.write("jobs.csv", "\n".join([header, *(f"{row},{row.split(',')[2]}" for row in rows)]))
    base = {"cluster": {"nodes": NODES}, "workload": {"trace": "jobs.csv"}, "policy": "slurm"}
    return {**base, "replications": 1, "record": {"jobs": "all"}, **keys}


def jobs_of(farm, rows, **keys):
    return farm.table(farm.run(spec_of(farm, rows, **keys)), "jobs").set_index("id")


def starts(farm, rows, **keys):
    return jobs_of(farm, rows, **keys).start.dropna().to_dict()


@pytest.mark.parametrize(
    ("route", "routed"),
    [({"max_time": "2:00"}, "ac"), ({"max_gpus": 1}, "ab"), ({"projects": ["q"]}, "c"), ({"from": "other"}, "")],
)
def test_a_new_partition_takes_the_jobs_routed_to_it(farm, route, routed):
    rows = ["a,0,100,1,1,,p,,batch", "b,0,500,1,1,,p,,batch", "c,0,100,2,1,,q,,batch"]
    jobs = jobs_of(farm, rows, partitions={"short": {"nodes": "new", "route": route}})
    assert "".join(jobs.index[jobs.pool == "short"]) == routed
    assert (jobs.nodes[jobs.pool == "short"] == "1").all()


def test_a_job_with_no_pool_goes_to_the_default_partition_and_keeps_its_limits(farm):
    partitions = {"small": {"nodes": "new", "default": True, "max_time": "5min"}}
    rows = ["a,0,100,4,1,,,,", "b,0,100,4,1,,,,", "long,0,301,1,1,,,,"]
    assert starts(farm, rows, partitions=partitions) == {"a": 0, "b": 100}


@pytest.mark.parametrize("policy", ["slurm", "easy"])
@pytest.mark.parametrize(
    ("keys", "late"),
    [
        ({"projects": {"top": {"grp_tres": "cpu=8"}, "p": {"parent": "top"}, "q": {"parent": "top"}}}, "c"),
        ({"projects": {"top": {"max_jobs": 1}, "p": {"parent": "top"}}}, "b"),
        ({"projects": {"p": {"max_jobs": 1, "users": {"u": {"max_jobs": 2}}}}}, ""),
        ({"qos": {"n": {"max_tres_per_account": {"gres/gpu": 1}}}}, "b"),
        ({"qos": {"n": {"grp_jobs": 2}}}, "c"),
        # Of two limits of one kind the QOS's counts, and the partition's before that.
        ({"qos": {"n": {"max_jobs_per_user": 3}}, "projects": {"p": {"max_jobs": 1}}}, ""),
        ({"qos": {"n": {"grp_jobs": 1}, "x": {"grp_jobs": 2}}, "partitions": {"batch": {"qos": "x"}}}, "c"),
    ],
)
def test_limits_hold_jobs_back(farm, policy, keys, late):
    rows = ["a,0,100,1,4,u,p,n,batch", "b,0,100,1,4,u,p,n,batch", "c,0,100,1,4,v,q,n,batch"]
    assert starts(farm, rows, policy=policy, **keys) == {job: 100 if job in late else 0 for job in "abc"}


def test_a_job_keeps_off_a_reservation_that_its_limit_reaches_into(farm):
    reservations = {"weekly": {"nodes": "batch", "start": "100s", "duration": "1min", "every": "5min"}}
    rows = ["fits,0,100,1,1,,,,", "waits,0,101,1,1,,,,", "again,350,60,1,1,,,,"]
    assert starts(farm, rows, reservations=reservations) == {"fits": 0, "waits": 160, "again": 460}


def test_slurms_spellings_paste_in(farm):
    pasted = {
        "PriorityMaxAge": "2-0",
        "PreemptExemptTime": "1:30:00",
        "SchedulerParameters": "bf_continue,bf_window=60",
    }
    plain = {"PriorityMaxAge": "2d", "PreemptExemptTime": "90min", "bf_continue": True, "bf_window": 60}
    sweep = {"policy": {"pasted": {"slurm": pasted}, "plain": {"slurm": plain}}}
    spec = spec_of(farm, sweep=sweep)
    del spec["policy"]
    resolved = set(farm.table(farm.run(spec)).policy_resolved)
    assert len(resolved) == 1
    assert "PriorityMaxAge=172800s" in resolved.pop()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"policy": {"slurm": {"PriorityMaxAge": 120}}}, "120min"),
        ({"policy": {"slurm": {"PriorityWeightTRES": "CPU"}}}, "cpu=64"),
        ({"partitions": {"batch": {"max_time": 60}}}, "no unit"),
        ({"partitions": {"batch": {"qos": "nowhere"}}}, "unknown QOS"),
        ({"partitions": {"short": {"nodes": "n[1-2]"}}}, '"n1" is no host'),
        ({"partitions": {"short": {"route": {}}}}, "has no nodes"),
        ({"projects": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, "above itself"),
        ({"qos": {"a": {"grp_tres": "gpus=4"}}}, "unknown resource"),
        ({"reservations": {"a": {"nodes": "old", "start": "2025-01-01", "duration": "1h"}}}, "the jobs have none"),
    ],
)
def test_a_slip_is_refused_with_its_cause(farm, keys, words):
    assert words in farm.refusal(spec_of(farm, **keys))
