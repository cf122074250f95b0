# A flat pool, which is simulated as a count unless its jobs are recorded.
cluster: {nodes: [{count: 64, gpus: 1}]}
sources:
  jobs: {gpus: {1: 4, 4: 2, 16: 1, 48: 0.2}, duration: {exponential: 1h}, estimate_factor: {uniform: [0.8, 4]}, limit: 4h}
workload: {jobs: 600, load: 0.7, mix: jobs}
sweep:
  policy:
    fifo: fifo
    easy: easy
    conservative: conservative
    shallow: {admission: {conservative: {depth: 3}}}
    rounds: {admission: easy, interval: 5min}
    gpu-aware: gpu-aware
