# Some GPUs are slow, and a gang waits for its slowest. After PAL (Jain et al., SC 2024): is it worth spreading a job
# over nodes to avoid them? 3 penalties x 5 policies x 30 replications = 450 runs. docs/guides/power.md has the figures.
name: power-pal
metrics: [jct_mean]
replications: 30
cluster:
  nodes:
    - {count: 16, gpus: 4, model: V100}
sources:
  models:                         # Assumed: many small jobs, and a few of several nodes.
    gpus: {1: 0.4, 2: 0.2, 4: 0.25, 8: 0.1, 16: 0.05}
    duration: {lognormal: {median: 1h, sigma: 1}}
    class: {compute-bound: 1, memory-bound: 1}
workload:
  jobs: 500
  load: 0.7
  mix: models
power:
  variation: {speed: {}}          # The defaults: a spread of 2.5%, and 1% stragglers.
  classes:
    compute-bound: {sensitivity: 1}
    memory-bound: {sensitivity: 0.2}
sweep:
  cluster.topology.across_nodes: [1, 1.5, 3]
  policy:
    packed: {placement: {pal: {bins: 0}}}
    pm-first: sensitive-first+pm-first
    pal: sensitive-first+pal
    pm-first-moving: sensitive-first+pm-first+reshuffle
    pal-moving: sensitive-first+pal+reshuffle
