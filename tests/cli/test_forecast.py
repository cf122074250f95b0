"""`farm forecast` and `farm site check`, on small sites whose schedules can be worked by hand."""

import io

import numpy
import pandas
import pytest
from browser import chromium, page  # noqa: F401

# ruff: noqa: F811

NOW = pandas.Timestamp("2025-03-05T12:00:00")
DAY = 86400
CONF = """SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0
SelectType=select/cons_tres
NodeName=n[1-{nodes}] CPUs=8 RealMemory=8000 Gres=gpu:4
PartitionName=batch Nodes=n[1-{nodes}] Default=YES MaxTime=600
"""


def at(seconds):
    return (NOW + pandas.Timedelta(seconds=seconds)).isoformat()


def logged(submit, ran, wait=0, gpus=4, limit=60, user="ann"):
    tres = f"cpu=1,gres/gpu={gpus},node=1"
    times = f"{at(submit)}|{at(submit)}|{at(submit + wait)}|{at(submit + wait + ran)}"
    return f"{user}|of-{user}|batch|COMPLETED|{times}|{limit // 60}:{limit % 60:02}:00|{tres}|{tres}"


def live(number, gpus=4, limit=60, user="ann", submit=-100, start=None, node="", more=""):
    state = "PENDING" if start is None else f"RUNNING StartTime={at(start)} NodeList={node}"
    submit = min(submit, submit if start is None else start)
    return (
        f"JobId={number} UserId={user}(1) Account=of-{user} Priority=5 JobState={state}\n"
        f"   TimeLimit={limit // 60}:{limit % 60:02}:00 SubmitTime={at(submit)} EligibleTime={at(submit)}\n"
        f"   Partition=batch NumNodes=1 NumCPUs=1 TRES=cpu=1,node=1,gres/gpu={gpus} {more}\n"
    )


# Too old to be drawn as arrivals. Every job of an hour's limit ran for 1,000 s.
STEADY = [logged(-60 * DAY + 2000 * place, 1000) for place in range(200)]


def site(farm, jobs=(), log=STEADY, nodes=1, conf=""):
    farm.write("site/slurm.conf", CONF.format(nodes=nodes) + conf)
    header = "JobID|User|Account|Partition|State|Submit|Eligible|Start|End|Timelimit|ReqTRES|AllocTRES\n"
    farm.write("site/jobs.txt", header + "".join(f"{10000 + place}|{row}\n" for place, row in enumerate(log)))
    farm.write("site/taken-at.txt", at(0) + "\n")
    farm.write("site/scontrol-job.txt", "\n".join(jobs) or "No jobs in the system\n")


def forecast(farm, *options):
    text = farm("forecast", "site", "--format", "csv", *options).stdout
    return pandas.read_csv(io.StringIO(text), dtype={"id": str}).set_index("id")


def medians(farm, *options):
    return forecast(farm, *options).start_p50.to_dict()


def test_jobs_start_as_those_ahead_finish_their_usual_time(farm):
    site(farm, [live(1, start=-400, node="n1"), live(2, submit=-50), live(3, submit=-60)])
    starts = forecast(farm)
    assert starts[["start_p10", "start_p50", "start_p90"]].T.to_dict("list") == {"3": [600] * 3, "2": [1600] * 3}
    assert "2025-03-05 12:10:00" in farm("forecast", "site").stdout
    assert medians(farm, "--submit", "--gres=gpu:4 -t 2:00:00 -p batch", "--user", "ann") == {"new": 2600}


@pytest.mark.parametrize(("second", "start"), [("n1", 0), ("n2", 600)])
def test_running_jobs_stay_on_their_nodes(farm, second, start):
    site(farm, [live(1, gpus=1, start=-400, node="n1"), live(2, gpus=1, start=-100, node=second), live(3)], nodes=2)
    assert medians(farm) == {"3": start}


def test_the_range_follows_the_run_times_that_are_still_possible(farm):
    log = [logged(-60 * DAY + 4000 * place, 10 * (place + 1)) for place in range(300)]
    site(farm, [live(1, start=-1000, node="n1"), live(2)], log)
    starts = forecast(farm, "--futures", 1000).loc["2"]
    assert [starts.start_p10, starts.start_p50, starts.start_p90] == pytest.approx([200, 1000, 1800], abs=100)


def test_jobs_that_still_run_count_as_longer_than_their_time_so_far(farm):
    """Of the jobs with this limit, 30 ended after 100 s, 10 after 3,000 s, and 60 have run for 200 s."""
    log = [logged(-60 * DAY + 4000 * place, 100 if place < 30 else 3000, gpus=1) for place in range(40)]
    running = [live(10 + place, gpus=1, start=-200, node=f"n{1 + place // 4}") for place in range(60)]
    site(farm, [*running, live(1, gpus=1), live(2, gpus=0, more="Dependency=afterok:1(unfulfilled)")], log, nodes=16)
    assert medians(farm)["2"] == 3000


def test_arrays_dependencies_and_holds(farm):
    array = "ArrayJobId=1 ArrayTaskThrottle=2 ArrayTaskId="
    jobs = [
        live(9, gpus=1, submit=-400, start=-400, node="n1", more=array + "0"),
        live(1, gpus=1, submit=-400, more=array + "1-3%2"),
        live(2, gpus=1, more="Dependency=afterany:1_*(unfulfilled)"),
        live(3, gpus=1, more="Priority=0"),
        live(4, gpus=1, more="Dependency=afterok:3(unfulfilled)"),
        live(5, gpus=1, more=f"EligibleTime={at(77)}"),
        live(6, gpus=5),
    ]
    site(farm, jobs)
    starts = forecast(farm)
    assert starts.start_p50.dropna().to_dict() == {"1_1": 0, "1_2": 600, "1_3": 1000, "2": 2000, "5": 77}
    assert starts.note[["3", "4"]].tolist() == ["it is held", "it depends on job 3"]
    assert starts.note["6"].startswith("it asks for")


FAIR = "PriorityType=priority/multifactor\nPriorityWeightFairshare=10000\n"


@pytest.mark.parametrize(("heavy", "light"), [("bob", "cat"), ("cat", "bob")])
def test_past_usage_decides_who_goes_first(farm, heavy, light):
    site(farm, [live(1, start=-400, node="n1"), live(2, user="bob"), live(3, user="cat")], conf=FAIR)
    rows = [f" of-{user}||1|{used}\n  of-{user}|{user}|1|{used}\n" for user, used in [(heavy, 9e5), (light, 1e3)]]
    farm.write("site/sshare.txt", "Account|User|RawShares|RawUsage\nroot|||0\n" + "".join(rows))
    assert forecast(farm).set_index("user").start_p50.to_dict() == {light: 600, heavy: 1600}


def test_later_arrivals_can_go_first(farm):
    """An idle user's jobs come every 1,500 s, and pass those of a heavy one."""
    log = [*STEADY, *(logged(-30 * DAY + 1500 * place, 1000, user="bob") for place in range(1728))]
    site(farm, [live(1, start=-400, node="n1"), *(live(2 + place) for place in range(4))], log, conf=FAIR)
    farm.write("site/sshare.txt", "Account|User|RawShares|RawUsage\n of-ann||1|9e9\n  of-ann|ann|1|9e9\n")
    assert medians(farm)["5"] >= 3600 + 3000


def test_a_drained_node_takes_no_job(farm):
    site(farm, [live(1, start=-400, node="n1"), live(2)], nodes=2)
    node = "NodeName={} CPUTot=8 Gres=gpu:4 RealMemory=8000 State={} Partitions=batch\n"
    farm.write("site/scontrol-node.txt", node.format("n1", "MIXED") + node.format("n2", "IDLE+DRAIN"))
    assert medians(farm) == {"2": 600}


@pytest.mark.parametrize(
    ("options", "start"),
    [("-n 8", 0), ("-n 16", 600), ("-n 4 -c 4", 600), ("-n 16 --ntasks-per-node 8", 600), ("--dependency= -n 16", 600)],
)
def test_an_unsent_job_takes_the_nodes_that_its_tasks_need(farm, options, start):
    site(farm, [live(1, start=-400, node="n1")], nodes=2)
    assert medians(farm, "--submit", options, "--user", "ann") == {"new": start}


def test_a_node_replaces_the_default_features_in_either_spelling(farm):
    more = "NodeName=DEFAULT CPUs=8 Features=old\nNodeName=m1 Feature=new\nPartitionName=cpu Nodes=m1\n"
    site(farm, conf=more)
    assert medians(farm, "--submit", "-p cpu -C new", "--user", "ann") == {"new": 0}
    assert "the features old" in forecast(farm, "--submit", "-p cpu -C old", "--user", "ann").note["new"]


def test_a_partition_that_is_down_starts_no_job(farm):
    jobs = [live(1, start=-400, node="n1"), live(2, more="Partition=off"), live(3, more="Partition=off,batch")]
    site(farm, jobs, conf="NodeName=m1 CPUs=8 RealMemory=8000 Gres=gpu:4\nPartitionName=off Nodes=m1 State=DOWN\n")
    starts = forecast(farm)
    assert starts.start_p50.dropna().to_dict() == {"3": 600}
    assert starts.note["2"] == "its partition is down"


def test_a_forecast_lists_what_is_not_modelled(farm):
    site(farm, [live(1)], nodes=2, conf="PartitionName=a Nodes=n1 LLN=YES\nDownNodes=n2 State=DRAIN\n")
    notes = farm("forecast", "site", "--format", "csv").stderr
    assert "partition LLN" in notes
    assert "count as working" not in notes


@pytest.mark.parametrize(("options", "cause"), [("-p batch,nosuch", "nosuch"), ("--gres=gpu:1,shard:9", "shard:9")])
def test_no_part_of_an_unsent_job_is_ignored(farm, options, cause):
    site(farm)
    assert cause in farm("forecast", "site", "--submit", options, "--user", "ann", status=2).stderr


def test_bad_input_is_refused_with_its_cause(farm):
    site(farm)
    assert "No job is pending" in farm("forecast", "site").stdout
    for options, cause in [("-p gpu", "batch"), ("-w n1", "nodelist"), ("-t soon", "soon"), ("-N 0", "nodes")]:
        assert cause in farm("forecast", "site", "--submit", options, status=2).stderr
    (farm.folder / "site/taken-at.txt").unlink()
    assert "taken-at.txt" in farm("forecast", "site", status=2).stderr


def first_come_first_served(extra_wait=0, nodes=1):
    """A log of whole-node jobs. Those of bob are short and come to an idle cluster, but wait `extra_wait`."""
    random, free, log = numpy.random.default_rng(3), [-DAY * 9] * nodes, []
    for burst in range(30):
        for place in range(6):
            submit, ran = -DAY * 9 + 9000 * burst + 10 * place, int(random.integers(300, 900))
            start = max(submit, min(free))
            free[free.index(min(free))] = start + ran
            log.append(logged(submit, ran, start - submit))
        log.append(logged(-DAY * 9 + 9000 * burst + 6000, 10, extra_wait, gpus=1, user="bob"))
    return log


def check(farm, *options):
    done = farm("site", "check", "site", "--format", "csv", *options)
    return pandas.read_csv(io.StringIO(done.stdout)).set_index("group"), " ".join(done.stderr.split())


def test_a_model_that_made_the_log_is_trusted(farm):
    log = first_come_first_served()
    site(farm, log=log)
    rows, verdict = check(farm)
    waits = [(pandas.Timestamp(row.split("|")[6]) - pandas.Timestamp(row.split("|")[4])).seconds for row in log]
    assert rows.recorded["all jobs"] == pytest.approx(numpy.mean(waits))
    assert rows.simulated["all jobs"] == pytest.approx(numpy.mean(waits), abs=1)
    assert rows.jobs.to_dict() == {"all jobs": 210, "of-ann": 180, "of-bob": 30, "3-4 GPUs": 180, "1 GPU": 30}
    assert set(rows.verdict) == {"close"}
    assert "The model can be trusted:" in verdict


def test_a_group_that_really_waited_beside_idle_gpus_is_named(farm):
    site(farm, log=first_come_first_served(extra_wait=500))
    rows, verdict = check(farm)
    assert rows.verdict[["of-ann", "of-bob"]].tolist() == ["close", "too short"]
    assert "0% full" in rows.cause["of-bob"]
    assert "trusted overall" in verdict
    assert "Waits are too short for account of-bob" in farm("site", "check", "site").stdout


def test_errors_that_cancel_in_the_mean_are_not_trusted(farm):
    # Behind a first job, the real cluster served bob before ann. The model serves ann first, for the same total wait.
    burst = [(0, 0, "cy"), (10, 1190, "ann"), (20, 580, "bob")]
    starts = range(-DAY * 9, -DAY * 8, 9000)
    site(farm, log=[logged(start + after, 600, wait, user=user) for start in starts for after, wait, user in burst])
    rows, verdict = check(farm)
    assert rows.verdict[["all jobs", "of-ann", "of-bob"]].tolist() == ["close", "too short", "too long"]
    assert "Do not trust" in verdict


def test_missing_nodes_are_found(farm):
    site(farm, log=first_come_first_served(nodes=2))
    rows, verdict = check(farm)
    assert rows.verdict["all jobs"] == "too long"
    assert "Do not trust" in verdict
    assert "200% of the model's GPUs" in verdict


def test_the_report_has_the_check_as_a_view(farm, page):
    site(farm, log=first_come_first_served(extra_wait=500))
    variants = {"today": {}, "bigger": {"cluster.add": [{"count": 5, "gpus": 4, "pools": ["batch"]}]}}
    page.open(farm.run({"site": "site", "replications": 3, "variants": variants}), "--baseline", "bigger")
    assert "trusted overall" in page.texts("main")[0]
    page.click('main a[href^="#check"]')
    text = page.texts("main")[0]
    assert "trusted overall" in text and "variant today" in text
    assert "Waits are too short for account of-bob" in text and "can hide a fault" in text
    assert page.rows("Mean wait by group")[1][:5] == ["account of-bob", "30", "too short", "8.33 min", "0.00 min"]
    assert "account of-bob" in page.texts("figure .plot text")
