cluster:
  nodes:
    - {count: 3, gpus: 8, price: 16, cluster: east, pools: [batch]}
    - {count: 3, gpus: 8, price: 20, cluster: west, pools: [batch, interactive]}
sources:
  notebooks: {gpus: 1, duration: {exponential: 2h}, pool: interactive, project: search, qos: high, user: {s1: 2, s2: 1}}
  tuning: {gpus: {2: 1, 4: 1}, duration: {exponential: 4h}, pool: batch, project: vision, qos: low, user: {v1: 1, v2: 1}}
  training: {gpus: {8: 3, 16: 1}, duration: {exponential: 8h}, pool: batch, project: language, qos: low, user: l1}
projects:
  search: {quota: 8, share: 2}
  vision: {quota: 16, borrowing_limit: 8}
  language: {quota: 24, lending_limit: 16}
qos:
  high: {priority: 100, preempts: [low], max_jobs_per_user: 3}
  low: {priority: 1, max_gpus_per_user: 24}
workload: {jobs: 500, load: 0.75, mix: {notebooks: 0.6, tuning: 0.3, training: 0.1}}
sweep:
  policy:
    priority: priority+easy
    reclaim: priority+easy+reclaim
    fair-share: fair-share+easy
    drf: drf+skip+preempt
    multifactor: multifactor+easy+preempt-qos
    slurm: {slurm: {PriorityWeightAge: 1000, PriorityWeightFairshare: 10000, PriorityWeightJobSize: 500, PreemptType: preempt/qos}}
    slurm-builtin: {slurm: {SchedulerType: sched/builtin}}
    kueue: {kueue: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}}
    kueue-strict: {kueue: {queueingStrategy: StrictFIFO}}
