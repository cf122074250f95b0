cluster:
  nodes: [{count: 8, gpus: 8}]
  downtime:
    - {start: 2d, duration: 4h, every: 5d}
    - {start: 1d, duration: 2h, every: 3d, nodes: 2}
failures: {node_rate: 100, device_rate: 10, repair: {exponential: 3h}}
checkpoints: {interval: optimal, cost: 5min}
sources:
  jobs: {gpus: {1: 3, 8: 2, 24: 1}, duration: {exponential: 6h}, estimate_factor: 1.5}
workload: {jobs: 300, load: 0.6, mix: jobs}
sweep:
  policy: [easy, conservative, srtf]
