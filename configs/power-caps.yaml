# Three ways to hold 256 A100s to about 78 kW: keep jobs waiting, cap every GPU alike, or cap them to equal speeds.
# 4 limits x 2 loads x 30 replications = 240 runs. docs/guides/power.md has the figures.
name: power-caps
metrics: [energy_per_gpu_hour, jct_mean]
replications: 30
cluster:
  nodes:
    - {count: 32, gpus: 8, model: A100, gpu_memory: 80GiB, cpus: 96}
workload:
  jobs: 40000
  mix: training
power:
  gpu_intensity: 0.9
policy: easy
variants:
  no-limit: {}
  budget: {power.budget: 78000}
  equal-watts: {power.cap: 280}
  equal-speed: {power.cap: {watts: 280, split: equal-speed}}
sweep:
  workload.load: [0.4, 0.6]
