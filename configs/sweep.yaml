# How much do backfilling, shortest-job-first and gpu-aware cut waits, as the load rises and the mix of jobs changes?
# 3 loads x 2 mixes x 4 policies x 20 replications = 480 runs on 512 GPUs.
name: sweep
replications: 20
cluster:
  nodes:
    - {count: 64, gpus: 8, model: A100, gpu_memory: 80GiB}
workload:
  jobs: 100000                    # A few jobs run for weeks, and a run must hold many of them.
sweep:
  workload.load: [0.5, 0.6, 0.7]
  workload.mix:                   # Shares of jobs; `farm list presets` describes the sources.
    all-training: {training: 1}
    mostly-training: {training: 0.7, inference: 0.3}
  policy: [fifo, easy, sjf+skip, gpu-aware]
