# Inference should start within a minute, on a cluster that training keeps busy. What does that cost training?
# farm compare results/inference-beside-training.h5 --metric wait_target_met --metric wait_mean_training
name: inference-beside-training
cluster:
  nodes:
    - {count: 16, gpus: 8}
sources:
  endpoints:
    type: inference
    priority: 1
    gpus: {0.25: 0.3, 0.5: 0.3, 1: 0.4}
    duration: {lognormal: {median: 10min, sigma: 1}}
    arrivals: daily
workload:
  jobs: 80000
  load: 0.7
  mix: {training: 0.2, endpoints: 0.8}
  wait_target: 1min
sweep:
  policy: [easy, priority+easy, priority+easy+preempt]
