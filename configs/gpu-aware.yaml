# What does gpu-aware gain over backfilling and size-based orders, and what does it cost the longest wait?
name: gpu-aware
replications: 30
cluster:
  nodes:
    - {count: 64, gpus: 8}
workload:
  jobs: 20000
  mix: {training: 1}
sweep:
  workload.load: [0.7, 0.85]
  policy: [easy, sjf+skip, qssf+skip, gpu-aware]
  policy.gpu-aware.patience: [null, 1000d, 2d]    # null follows the backlog. Less shortens the longest wait, and lengthens the mean.
