cluster:
  shuffle: true
  nodes:
    - {count: 8, gpus: 1, rates: {compute: 4, memory: 1}}
    - {count: 8, gpus: 1, rates: {compute: 1, memory: 4}}
    - {count: 8, gpus: 1, rates: {compute: 2.5, memory: 2}}
sources:
  tasks: {gpus: 1, duration: {uniform: [2min, 4min]}, class: {matrix: 0.5, stencil: 0.5}}
workload: {mode: batch, mix: tasks, jobs: 6, estimate_error: 1}
grid:
  operations: {matrix: {compute: 0.9, memory: 0.1}, stencil: {compute: 0.1, memory: 0.9}}
  link: wide-area
  task_data: 1MiB
sweep:
  policy: [geometric-mean, job-weighted, longest-idle, speed-survival, recent-mean, learned, idle-oracle]
