cluster: {nodes: [{count: 4, gpus: 8, model: A100, cpus: 96}]}
sources:
  jobs: {gpus: {1: 4, 4: 2, 8: 1}, duration: {exponential: 1h}}
workload: {jobs: 300, load: 0.5, mix: jobs}
power: {gpu_intensity: 0.9, cap: {watts: 300, split: equal-speed}, budget: 9000}
policy: easy
