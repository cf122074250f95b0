"""A Slurm site's folder as a spec, against schedules worked by hand."""

import json
from datetime import datetime, timedelta

import pytest

HEADER = "JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|Elapsed|Timelimit|ReqTRES|AllocTRES"
HEADER += "|Reason|Constraints|Reservation|SubmitLine|Suspended|Flags|JobIDRaw|JobName\n"
AT_ONCE = "SchedulerParameters=batch_sched_delay=0\n"
TWO_NODES = AT_ONCE + "NodeName=n[1-2] CPUs=8 Gres=gpu:4\nPartitionName=gpu Nodes=ALL Default=YES\n"


def job(name, tres="cpu=1,gres/gpu=4,node=1", *, submit=0, eligible=None, options="", constraint="", **fields):
    """A job of 100 s that started once it was eligible."""
    eligible = submit if eligible is None else eligible
    times = [
        (datetime(2025, 3, 3) + timedelta(seconds=at)).isoformat()
        for at in [submit, eligible, eligible, eligible + 100]
    ]
    fields = {"user": "ann", "account": "lab", "partition": "gpu", "title": "train"} | fields
    cells = [name, fields["user"], fields["account"], fields["partition"], "normal", "COMPLETED", *times, "00:01:40"]
    cells += [
        "00:10:00",
        tres,
        tres,
        "None",
        constraint,
        "",
        f"sbatch {options} run.sh",
        "00:00:00",
        "",
        99,
        fields["title"],
    ]
    return "|".join(map(str, cells)) + "\n"


def write_site(farm, conf, jobs, **files):
    farm.write("site/slurm.conf", conf)
    farm.write("site/jobs.txt", HEADER + "".join(jobs))
    for name, text in files.items():
        farm.write(f"site/{name.replace('_', '-')}.txt", text)


def starts(farm, **spec):
    """Of the first run, by id."""
    (farm.folder / "out.h5").unlink(missing_ok=True)
    jobs = farm.table(farm.run({"site": "site", "record": {"jobs": "all"}, **spec}), "jobs")
    return jobs[jobs.run == 0].set_index("id").start.to_dict()


def said(farm, **spec):
    done = farm("run", farm.write("spec.yaml", {"site": "site", **spec}), "--dry-run")
    return " ".join((done.stdout + done.stderr).split())


def profile(farm, cluster="site/slurm.conf"):
    return json.loads(farm("trace", "site/jobs.txt", "--cluster", cluster, "--format", "json").stdout)


def test_slurm_conf_as_people_write_it(farm):
    conf = """# Ours
clustername=ours
nodename=default cpus=8 \\
    Gres=gpu:2   # Most have two.
Include /etc/slurm/conf.d/*.conf
NodeName=DEFAULT Feature=big
NodeName=big[09-10] Gres="gpu:a100:8"
NodeName=later State=FUTURE
NodeSet=large Feature=big
PartitionName=DEFAULT MaxTime=7-0
PartitionName=gpu Nodes=large,r1n1
"""
    farm.write("site/conf.d/racks.conf", "NodeName=r[1-2]n[1,3-4]\r\n")
    write_site(farm, AT_ONCE + conf, [job(number, "cpu=1,gres/gpu=2,node=1") for number in range(1, 11)])
    assert profile(farm)["cluster_gpus"] == 6 * 2 + 2 * 8
    assert sorted(starts(farm).values()) == [0] * 9 + [100]


def test_an_included_file_counts_in_a_runs_identity(farm):
    write_site(farm, AT_ONCE + "include nodes.conf\n", [job(1), job(2)])
    for nodes, wait in [("n1", 50), ("n[1-2]", 0)]:
        farm.write("site/nodes.conf", f"NodeName={nodes} Gres=gpu:4\n")
        spec = {"cluster": {"file": "site/slurm.conf"}, "workload": {"trace": "site/jobs.txt"}}
        assert farm.table(farm.run(spec, "--overwrite")).wait_mean.item() == wait


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("NodeName=m[3-1]", 'slurm.conf:4: error: NodeName "m[3-1]" is not a list of nodes'),
        ("NodeName=m[1-999999999]", "over the limit"),
        ("NodeName=n2", "n2 is defined twice"),
        ("NodeName=m Gres=gpu:many", "slurm.conf:4: error:"),
        ("PartitionName=p Nodes=n3", 'no NodeName line defines the node "n3"'),
        ("PartitionName=p Nodes=n1 MaxTime=soon", 'MaxTime "soon" is not a time'),
        ("Include loop.conf", "without end"),
        ("Include gone.conf", 'no file "gone.conf"'),
    ],
)
def test_a_fault_in_slurm_conf_is_named(farm, line, message):
    farm.write("site/loop.conf", "Include loop.conf")
    write_site(farm, TWO_NODES + line, [job(1)])
    assert message in farm.refusal({"site": "site"})


def test_the_sites_options_reach_slurm_wherever_it_is_named(farm):
    write_site(farm, TWO_NODES + "PriorityMaxAge=120\nPriorityDecayHalfLife=2-0\npriorityweightage=7\n", [job(1)])
    options = {"PriorityMaxAge": "2h", "PriorityDecayHalfLife": "2d", "PriorityWeightAge": 7, "timer_phase": "random"}
    files = {"cluster": {"file": "site/slurm.conf"}, "workload": {"trace": "site/jobs.txt"}}
    plain = farm.run({**files, "policy": {"slurm": options}}, output="plain.h5")
    swept = farm.run({"site": "site", "sweep": {"policy": ["slurm", "fifo"]}}, output="swept.h5")
    assert farm.table(swept).policy_resolved[0] == farm.table(plain).policy_resolved[0]


def test_a_variants_scheduler_parameters_override_the_sites(farm):
    write_site(farm, TWO_NODES + "SchedulerParameters=bf_window=60,bf_max_job_user=3\n", [job(1)])
    variants = {
        "wide": {"policy.slurm.SchedulerParameters": "bf_window=2880"},
        "same": {"policy.slurm.bf_window": 2880},
    }
    pasted, typed = farm.table(farm.run({"site": "site", "variants": variants})).policy_resolved
    assert pasted == typed
    assert "2880" in pasted


def test_what_is_not_modelled_is_listed_once(farm):
    conf = TWO_NODES + "SchedulerParameters=bf_continue,bf_busy_nodes,max_rpc_cnt=9\nDownNodes=n2 State=DRAIN\n"
    write_site(farm, conf + "PartitionName=a Nodes=n1 LLN=YES\nPartitionName=b Nodes=n1 LLN=YES\n", [job(1), job(2)])
    text = said(farm, variants={"one": {}, "two": {"seed": 2}})
    assert text.count("not modelled: bf_busy_nodes, partition LLN ") == 1
    assert "count as working: 1 of 2 (n2)" in text


def test_jobs_without_gpus_take_part(farm):
    write_site(farm, TWO_NODES, [job(1, "cpu=16,node=2"), job(2, submit=1)])
    assert starts(farm) == {"1": 0, "2": 100}


def test_limits_come_from_the_account_tree_and_the_spec_overrides_them(farm):
    assoc = "Cluster|Account|User|Share|GrpTRES\nc|root||1|\nc|top||1|gres/gpu=4\nc|lab||1|\nc|lab|ann|1|\n"
    shares = "Account|User|RawShares\nroot||\n top||1\n  lab||1\n   lab|ann|1\n"
    conf = TWO_NODES + "AccountingStorageEnforce=limits\n"
    write_site(farm, conf, [job(1), job(2)], sacctmgr_assoc=assoc, sshare=shares)
    assert starts(farm, projects={"top": {"grp_tres": None}}) == {"1": 0, "2": 0}
    assert "2" in farm("explain", "out.h5", "--job", "2").stdout  # The stored spec gives the same run again.
    assert starts(farm) == {"1": 0, "2": 100}
    farm.write("site/slurm.conf", TWO_NODES)
    assert starts(farm) == {"1": 0, "2": 0}


def test_dependencies_follow_the_simulated_ends(farm):
    jobs = [job(1), job(2, eligible=5000, options="-d afterok:1"), job(3, eligible=700, options="-d afterok:999")]
    jobs += [job(f"4_{task}", "cpu=1,node=1", eligible=900 * task, options="--array=0-1%1") for task in range(2)]
    jobs += [job(6, eligible=6000, options="--dependency=afterany:4"), job(7, eligible=7000, options="-d singleton")]
    write_site(farm, TWO_NODES, jobs)
    assert starts(farm) == {"1": 0, "2": 100, "3": 700, "4_0": 0, "4_1": 100, "6": 200, "7": 300}


def test_a_bar_may_be_in_the_name_the_constraint_and_the_submit_line(farm):
    conf = AT_ONCE + "NodeName=a Gres=gpu:4 Features=x\nNodeName=b Gres=gpu:4 Features=z\n"
    jobs = [job(number, options="-J train|v2 -C x|y", constraint="x|y", title="train|v2") for number in [1, 2]]
    write_site(farm, conf, [*jobs, job(3, submit=500, options="-J a|b", title="a|b")])
    assert starts(farm) == {"1": 0, "2": 100, "3": 500}


def test_added_nodes_have_the_cpus_of_their_like(farm):
    write_site(farm, TWO_NODES, [job(number, "cpu=8,node=1") for number in range(1, 6)])
    added = {"add": [{"gpus": 8, "pools": ["gpu"]}]}
    assert sorted(starts(farm, cluster=added).values()) == [0, 0, 0, 0, 100]


POLICIES = ["slurm", "fifo", "easy", "conservative", "easy+fgd", "skip+spread", "gpu-aware"]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_node_holds_several_gpu_types(farm, policy):
    a10 = "cpu=1,gres/gpu:a10=2,gres/gpu=2,node=1"
    jobs = [job(1, a10), job(2, "cpu=1,gres/gpu:t4=2,node=1"), job(3, a10), job(4, submit=300)]
    jobs += [job(5, "cpu=8,gres/gpu:t4=1,node=1", submit=500), job(6, a10, submit=500)]
    write_site(farm, AT_ONCE + "NodeName=m CPUs=8 Gres=gpu:t4:2,gpu:a10:2\n", jobs)
    found = starts(farm, policy=policy)
    assert [sorted([found["1"], found["3"]]), found["2"], found["4"]] == [[0, 100], 0, 300]
    assert sorted([found["5"], found["6"]]) == [500, 600]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_jobs_nodes_hold_unequal_parts(farm, policy):
    uneven = "cpu=8,gres/gpu=5,mem=400G,node=2"
    jobs = [job(1, uneven), job(2, "cpu=1,gres/gpu=2,node=1", submit=1), job(3, uneven, submit=2)]
    jobs += [job(4, "cpu=24,node=2", submit=300)]
    nodes = "NodeName=DEFAULT RealMemory=256000 Gres=gpu:4\nNodeName=a CPUs=16\nNodeName=b CPUs=8\n"
    write_site(farm, AT_ONCE + nodes, jobs)
    assert starts(farm, policy=policy) == {"1": 0, "2": 1, "3": pytest.approx(100.5, abs=0.5), "4": 300}


def test_a_site_needs_its_folder_and_nodes(farm):
    assert "no such folder" in farm.refusal({"site": "site"})
    farm.write("site/jobs.txt", HEADER + job(1))
    assert "has no nodes" in farm.refusal({"site": "site"})
    assert starts(farm, cluster={"nodes": [{"gpus": 4}]})["1"] <= 3


def test_a_tuned_policy_has_the_sites_options(farm):
    """So slurm is the spec as it stands, and only fifo is another candidate."""
    times = [1000 * window + at for window in range(4) for at in (0, 1, 2, 600)]
    write_site(farm, TWO_NODES, [job(number, submit=at) for number, at in enumerate(times, 1)])
    spec = {"site": "site", "workload": {"windows": "1000s"}, "tune": {"keys": {"policy": ["slurm", "fifo"]}}}
    found = json.loads(farm("tune", farm.write("spec.yaml", spec), "-o", "out.h5", "--format", "json").stdout)
    assert (found["candidates"], found["n"]) == (1, 2)


MAKES = AT_ONCE + "".join(f"NodeName={make} CPUs=8 Gres=gpu:4 Feature={make},ib\n" for make in ["intel", "amd", "arm"])
MAKES += "PartitionName=gpu Nodes=ALL Default=YES\n"


@pytest.mark.parametrize("constraint", ["[intel*1&amd*1]", "[(intel&ib)*1&(amd&ib)*1]", "ib&[intel*1&amd*1]"])
def test_a_counted_constraint_takes_nodes_with_any_of_its_features(farm, constraint):
    pair = job(1, "cpu=2,gres/gpu=8,node=2", constraint=constraint)
    write_site(farm, MAKES, [pair, job(2, submit=1, constraint="arm"), job(3, submit=2, constraint="amd")])
    assert starts(farm) == {"1": 0, "2": 1, "3": 100}


def test_nodes_beyond_a_constraints_counts_need_no_feature(farm):
    write_site(farm, MAKES, [job(1, "cpu=3,gres/gpu=12,node=3", constraint="intel*1")])
    assert starts(farm) == {"1": 0}


def test_a_queue_for_cpus_is_no_empty_cluster(farm):
    write_site(farm, TWO_NODES, [job(number, "cpu=16,node=2", submit=number) for number in range(1, 30)])
    done = farm("run", farm.write("spec.yaml", {"site": "site"}), "-o", "out.h5")
    assert "nearly empty" not in " ".join((done.stdout + done.stderr).split())


def test_who_may_use_a_partition_is_listed_as_not_modelled(farm):
    more = (
        "PartitionName=a Nodes=n1 AllowAccounts=lab AllowQos=ALL\nPartitionName=b Nodes=n1 DenyAccounts=x DenyQos=y\n"
    )
    write_site(farm, TWO_NODES + more, [job(1)])
    assert "partition AllowAccounts, partition DenyAccounts, partition DenyQos" in said(farm)


def test_a_site_without_gpus_is_told_the_limit(farm):
    write_site(farm, TWO_NODES.replace(" Gres=gpu:4", ""), [job(1, "cpu=1,node=1")])
    error = farm("run", farm.write("spec.yaml", {"site": "site"}), status=2).stderr
    assert "CPUs alone" in " ".join(error.split())
