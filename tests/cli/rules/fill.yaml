cluster:
  shuffle: false
  nodes:
    - {count: 4, gpus: 8, gpu_memory: 80GiB, cpus: 96, memory: 768GiB, price: 20}
    - {count: 2, gpus: 4}
workload: {mode: fill, mix: inference}
sweep:
  policy: [best-fit, random, fgd, least-waste]
