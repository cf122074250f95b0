name: last-fit
cluster:
  nodes: [{count: 32, gpus: 8}]
workload:
  jobs: 10000
  load: 0.7
  mix: {training: 1}
sweep:
  policy: [easy, easy+last-fit]
