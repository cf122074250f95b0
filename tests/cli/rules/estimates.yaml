cluster: {nodes: [{count: 4, gpus: 8}]}
sources:
  jobs: {gpus: {1: 4, 4: 2, 16: 1}, duration: {exponential: 1h}, user: {a: 1, b: 2, c: 3}}
workload: {jobs: 500, load: 0.7, mix: jobs}
policy: sjf+easy
sweep:
  workload.estimates: [none, history, exact]
  workload.estimate_noise: [1, 3]
