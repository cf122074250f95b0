cluster:
  shuffle: false
  nodes:
    - {count: 1, gpus: 4, model: A100, gpu_memory: 80GiB, mig: on-demand}
    - {count: 1, gpus: 2, model: A100, gpu_memory: 80GiB, mig: 3g.40gb+2g.20gb+2x1g.10gb}
sources:
  pods: {profile: {1g.10gb: 0.4, 2g.20gb: 0.3, 3g.40gb: 0.15, 4g.40gb: 0.15}, duration: {exponential: 20min}}
workload: {jobs: 500, load: 0.7, mix: pods}
sweep:
  policy: [easy, easy+fgd, easy+least-waste]
