# Which idle desktop should get a task, when hosts differ, tasks differ, and owners may return at any time?
# 2 piece sizes x 9 rules x 30 replications. About 100 of the 200 hosts are idle, and there are 20 tasks. Then try:
#   farm compare results/resource-selection.h5 --metric jct_mean --metric interruptions --baseline geometric-mean
name: resource-selection
metrics: [makespan, jct_mean, interruptions]
replications: 30
cluster:
  shuffle: true                   # So that ties favour no group.
  nodes:
    - {name: arithmetic, count: 50, gpus: 1, rates: {compute: 4, memory: 1}}
    - {name: bandwidth, count: 50, gpus: 1, rates: {compute: 1, memory: 4}}
    - {name: balanced, count: 50, gpus: 1, rates: {compute: 2, memory: 2}}
    - {name: old, count: 50, gpus: 1, rates: {compute: 1, memory: 1}}
sources:
  tasks: {gpus: 1, duration: {uniform: [8min, 12min]}, class: {matrix: 0.5, stencil: 0.5}}
workload:
  mode: batch
  mix: tasks
  jobs: 20
  estimate_error: 1
grid:
  operations:
    matrix: {compute: 0.9, memory: 0.1}
    stencil: {compute: 0.1, memory: 0.9}
  link: wide-area
  task_data: 10MiB                # About 4 s at each start.
sweep:
  grid.piece:                     # What an interruption loses.
    whole-task: 1h
    short: 100ms
  policy:
    [random, round-robin, geometric-mean, job-weighted, longest-idle, speed-survival, recent-mean, learned, idle-oracle]
