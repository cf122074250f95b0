# Which of slurm.conf's settings matter here: the backfill window, fair share, or preemption by QOS?
name: slurm
replications: 10
cluster:
  nodes:
    - {count: 16, gpus: 8}
sources:
  debugging: {gpus: 1, duration: {exponential: 20min}, project: {vision: 1, language: 1}, user: {u1: 1, u2: 1}, qos: debug}
  finetuning: {gpus: {2: 1, 4: 1}, duration: {exponential: 4h}, project: vision, user: {u1: 1, u3: 1}, qos: normal}
  pretraining: {gpus: {8: 3, 16: 1}, duration: {exponential: 12h}, project: language, user: u2, qos: normal}
projects:
  vision: {share: 1}
  language: {share: 2}
qos:
  debug: {priority: 10, preempts: [normal], max_jobs_per_user: 8}
  normal: {priority: 1}
workload:
  jobs: 12000
  load: 0.8
  mix: {debugging: 0.5, finetuning: 0.4, pretraining: 0.1}
sweep:
  policy:
    defaults: slurm
    no-backfill: {slurm: {SchedulerType: sched/builtin}}
    long-window: {slurm: {bf_window: 10080}}
    multifactor: {slurm: {PriorityWeightAge: 1000, PriorityWeightFairshare: 10000, PriorityWeightQOS: 10000}}
    preempting: {slurm: {PreemptType: preempt/qos}}
