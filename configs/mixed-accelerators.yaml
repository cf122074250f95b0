# Old and new GPUs in one queue, where jobs that share a device slow each other. Is it worth seeking the fast ones?
# farm compare results/mixed-accelerators.h5 --metric jct_mean
name: mixed-accelerators
cluster:
  nodes:
    - {name: old, count: 32, gpus: 8, model: V100}
    - {name: new, count: 16, gpus: 8, model: A100}
hardware:
  sharing: 1.47
workload:
  jobs: 60000
  mix: {training: 0.5, inference: 0.5}
  measured_on: V100
sweep:
  workload.load: [0.6, 0.9]
  policy: [easy, easy+fastest]
