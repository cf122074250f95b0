cluster: {nodes: [{count: 4, gpus: 1}]}
workload: {search: {queries: 5, pieces: 4}}
grid:
  sharing: frame-rate
  owners:
    states:
      drawing: {cpu: busy, gpu: drawing, frame_time: 8ms, length: {exponential: 10min}}
      paused: {length: {exponential: 10s}}
policy: priority
