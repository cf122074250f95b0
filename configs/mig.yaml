# Is it better to fix the MIG layouts of 32 inference GPUs, to change them on demand, or to share GPUs without MIG?
# 4 ways x 2 loads x 3 policies x 30 replications = 720 runs. docs/reference/mig.md has the figures.
name: mig
replications: 30
cluster:
  nodes:
    - {name: a, count: 2, gpus: 8, model: A100, gpu_memory: 80GiB}
    - {name: b, count: 2, gpus: 8, model: A100, gpu_memory: 80GiB}
sources:
  pods:
    profile: {1g.10gb: 0.4, 2g.20gb: 0.3, 3g.40gb: 0.15, 4g.40gb: 0.15}
    duration: {lognormal: {median: 20min, sigma: 1}}
    type: inference
workload:
  jobs: 10000
  mix: {pods: 1}
variants:
  no-mig: {}
  on-demand: {cluster.nodes.a.mig: on-demand, cluster.nodes.b.mig: on-demand}
  fixed-to-suit: {cluster.nodes.a.mig: 4g.40gb+2g.20gb+1g.10gb, cluster.nodes.b.mig: 3g.40gb+2g.20gb+2x1g.10gb}
  fixed-large: {cluster.nodes.a.mig: 4g.40gb+3g.40gb, cluster.nodes.b.mig: 3g.40gb+2g.20gb+2x1g.10gb}
sweep:
  workload.load: [0.7, 0.85]
  policy: [easy, easy+fgd, easy+least-waste]
