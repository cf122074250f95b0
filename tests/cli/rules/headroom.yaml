# Equal nodes and jobs of many GPU-days, so that headroom holds some and `aligned` chooses by expected ends.
cluster: {nodes: [{count: 8, gpus: 8}]}
workload: {jobs: 2000, load: 0.85, mix: training}
sweep:
  policy:
    gpu-aware: gpu-aware
    impatient: {gpu-aware: {patience: 3d}}
    keeping: {gpu-aware: {patience: 1000d, keep: 0.25}}
    preemptive: gpu-aware+preempt
    headroom: headroom
