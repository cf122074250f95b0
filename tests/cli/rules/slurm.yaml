cluster:
  nodes:
    - {name: class, count: 2, gpus: 4, cpus: 32, pools: [batch]}
    - {count: 2, gpus: 4, cpus: 32, pools: [batch], weight: 2}
    - {count: 4, gpus: 4, cpus: 32, pools: [batch, short]}
workload: {trace: slurm.txt, as_submitted: true}
partitions: {short: {tier: 10, max_time: 2min}}
reservations: {class: {nodes: class, start: 143s, duration: 2min}}
projects: {acct-c: {grp_tres: gres/gpu=8}}
qos: {normal: {max_tres_per_user: gres/gpu=12}}
sweep:
  policy:
    backfill: {slurm: {bf_interval: 5s, bf_resolution: 5s, timer_phase: random}}
    preempting: {slurm: {PreemptType: preempt/partition_prio, PriorityWeightFairshare: 1000, PriorityCalcPeriod: 1}}
    easy: easy+cons-tres
