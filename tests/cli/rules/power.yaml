cluster:
  nodes: [{count: 8, gpus: 4, model: V100, cpus: 64}]
  topology: {across_nodes: 1.1}
sources:
  jobs: {gpus: {0.5: 1, 1: 4, 2: 2, 4: 2, 8: 1}, duration: {exponential: 1h}, cpus_per_gpu: 8, class: {hot: 1, cool: 1}}
workload: {jobs: 300, load: 0.6, mix: jobs}
power:
  variation: {speed: {}}
  classes: {hot: {gpu_intensity: 0.9}, cool: {gpu_intensity: 0.3, sensitivity: 0.2}}
  price: 0.15
  bound: true
sweep:
  policy:
    [cpu-power, gpu-power, cpu-gpu-power, worst-power, thrifty, pwr, pwr-fgd, energy-match, sensitive-first+pm-first,
     sensitive-first+pal+reshuffle]
