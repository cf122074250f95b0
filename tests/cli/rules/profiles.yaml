cluster: {nodes: [{count: 4, gpus: 4}]}
sources:
  jobs: {gpus: {1: 2, 2: 1, 6: 1}, duration: {exponential: 30min}, class: toy}
workload: {jobs: 60, load: 0.6, mix: jobs, elastic: true}
profiles: {folders: profiles, length_spread: 2}
sweep:
  profiles.speeds: [known, learned]
  policy: [tiresias-scatter, optimus, pollux, sia, gpu-aware-elastic]
