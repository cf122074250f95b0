# What is elasticity worth on real logs? One resizing policy is given more and more freedom on three of Microsoft's ITP
# clusters, sized as in gpu-aware-itp.yaml. The logs say nothing of scaling, so that is swept too.
# docs/reference/elastic.md has the figures.
# Needs: farm fetch itp
name: elasticity
replications: 5
cluster:
  nodes:
    - {name: all, gpus: 8}
hardware:
  speeds: {across_nodes: 1.1}
policy: pollux
sweep:
  workload.elastic: {rigid: false, twofold: 2, eightfold: 8}
  hardware.speeds.serial: [0.01, 0.1]
variants:
  itp-01: {workload.trace: microsoft_itp_2021/cluster01.csv, cluster.nodes.all.count: 8}
  itp-02: {workload.trace: microsoft_itp_2021/cluster02.csv, cluster.nodes.all.count: 13}
  itp-06: {workload.trace: microsoft_itp_2021/cluster06.csv, cluster.nodes.all.count: 14}
