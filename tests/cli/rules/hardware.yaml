cluster:
  shuffle: true
  nodes:
    - {count: 4, gpus: 8, model: V100}
    - {count: 4, gpus: 8, model: A100}
  topology: {nodes_per_rack: 2, racks_per_group: 2}
hardware: {sharing: 1.47}
sources:
  gangs: {gpus: {1: 3, 8: 1, 16: 1}, duration: {exponential: 2h}, limit: 8h}
  pods: {gpus: {0.25: 1, 0.5: 1}, duration: {exponential: 1h}, type: inference}
workload: {jobs: 500, load: 0.8, mix: {gangs: 0.5, pods: 0.5}, measured_on: V100, wait_target: 1min}
sweep:
  policy: [easy, easy+fastest, easy+compact, srtf]
