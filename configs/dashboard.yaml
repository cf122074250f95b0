# A month in an invented company: three clusters, eight pools, seven projects, GPUs and NPUs, and devices that fail.
#   farm run configs/dashboard.yaml && farm report results/dashboard.h5
name: dashboard
metrics: [wait_mean, goodput]
replications: 20
cluster:
  nodes:
    - {cluster: north, count: 12, gpus: 8, model: H100, pools: [pretraining]}
    - {cluster: north, count: 4, gpus: 8, model: H200, pools: [pretraining]}
    - {cluster: north, count: 8, gpus: 8, model: A100, pools: [research]}
    - {cluster: north, count: 2, gpus: 8, model: H200}
    - {cluster: south, count: 6, gpus: 8, model: A100, pools: [vision]}
    - {cluster: south, count: 6, gpus: 4, model: V100, pools: [research]}
    - {cluster: south, count: 6, gpus: 4, model: L40S, pools: [serving]}
    - {cluster: south, count: 4, gpus: 4, model: T4, pools: [notebooks]}
    - {cluster: south, count: 2, gpus: 4, model: T4, pools: [spare]}
    - {cluster: south, count: 4, gpus: 8, model: RBLN-CA25, accelerator: npu, pools: [npu-serving]}
    - {cluster: edge, count: 6, gpus: 4, model: RBLN-CA12, accelerator: npu, pools: [npu-batch]}
    - {cluster: edge, count: 1, gpus: 8, model: RBLN-CA25, accelerator: npu}
failures:
  node_rate: 15                   # Faults in 1,000 days; high, so that most moments show some.
  device_rate: 5
  repair: {exponential: 2d}
checkpoints: {cost: 2min}
sources:
  pretraining: {pool: pretraining, project: language, gpus: {8: 5, 16: 3, 32: 1}, duration: {exponential: 5h}}
  research:
    pool: research
    project: {speech: 4, robotics: 3, search: 2, biology: 1}
    gpus: {1: 5, 2: 2, 4: 2, 8: 1}
    duration: {lognormal: {median: 90min, sigma: 1}}
    arrivals: daily
  vision: {pool: vision, project: vision, gpus: {1: 2, 2: 2, 4: 3, 8: 1}, duration: {exponential: 3h}}
  serving: {pool: serving, project: assistant, type: inference, gpus: {0.5: 2, 1: 3}, duration: {exponential: 4h}}
  notebooks:
    pool: notebooks
    project: {speech: 1, robotics: 1, biology: 1}
    gpus: 0.25
    duration: {exponential: 3h}
    arrivals: daily
  npu-serving:
    {pool: npu-serving, accelerator: npu, project: assistant, type: inference, gpus: {1: 2, 4: 1}, duration: 4h}
  npu-batch:
    pool: npu-batch
    accelerator: npu
    project: {search: 2, speech: 1}
    type: inference
    duration: {exponential: 2h}
workload:
  jobs: 30000
  measured_on: any                # Each source's run times are those on its own pool.
  mix: {pretraining: 1.1, research: 9, vision: 3.2, serving: 4.5, notebooks: 7, npu-serving: 2.7, npu-batch: 4.5}
sweep:
  workload.rate: [26, 29, 32]     # Jobs an hour.
  policy: [fifo, easy, skip]
