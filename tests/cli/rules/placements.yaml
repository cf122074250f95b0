cluster:
  shuffle: false
  nodes:
    - {count: 4, gpus: 8, gpu_memory: 80GiB, cpus: 96, memory: 768GiB, price: 20}
    - {count: 2, gpus: 4}
workload: {mode: batch, jobs: 300, mix: {training: 0.4, inference: 0.5, philly: 0.1}}
sweep:
  policy:
    [easy+first-fit, easy+best-fit, easy+spread, easy+aligned, easy+random, easy+round-robin, easy+best-fit-2d,
     easy+dot-product, easy+gpu-packing, easy+gpu-clustering, easy+fgd, easy+least-waste, gpu-aware]
