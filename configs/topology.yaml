# Gangs that span racks or switch groups run slower. How much does a placement that keeps them close win back?
# farm compare results/topology.h5 --metric jct_mean --metric goodput
name: topology
cluster:
  nodes:
    - {count: 256, gpus: 8}
  topology:
    nodes_per_rack: 16
    racks_per_group: 4
    across_racks: 1.15
workload:
  jobs: 20000
  mix: llm-training
  load: 0.5
sweep:
  cluster.topology.across_groups: [1.15, 1.9]   # A fast fabric and a slow one.
  policy: [easy, easy+compact]
