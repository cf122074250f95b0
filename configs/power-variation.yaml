# Equal chips draw unequal power. How much energy does it save to put jobs on the frugal ones, and are they delayed?
# 3 loads x 7 policies x 30 replications = 630 runs on 512 GPUs. docs/guides/power.md has the figures.
name: power-variation
metrics: [energy, jct_mean]
replications: 30
cluster:
  nodes:
    - {count: 64, gpus: 8, model: A100, gpu_memory: 80GiB, cpus: 96}
workload:
  jobs: 10000
  mix: training
power:                            # The default spreads: 4% for GPUs, 5% for CPU packages.
  price: 0.15
  bound: true
  classes:                        # Intensities from four programs' median watts on V100s; the shares are assumed.
    sgemm: {gpu_intensity: 0.99, share: 1}
    resnet: {gpu_intensity: 0.61, share: 1}
    bert: {gpu_intensity: 0.44, share: 1}
    pagerank: {gpu_intensity: 0.15, share: 1}
sweep:
  workload.load: [0.3, 0.5, 0.7]
  policy: [first-fit, cpu-power, gpu-power, cpu-gpu-power, worst-power, energy-match, thrifty]
