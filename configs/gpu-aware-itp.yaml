# gpu-aware on Microsoft's ten ITP clusters. No sizes are published, so each gets the nodes that bring its load nearest
# to 0.8, or more if its largest job needs them. gpu-aware was tuned on 01, 02, 04, 05, 06 and 09, and on 07 as a batch.
# Needs: farm fetch itp
name: gpu-aware-itp
replications: 20
cluster:
  nodes:
    - {name: all, gpus: 8}
sweep:
  policy: [easy, sjf+skip, qssf, qssf+skip, gpu-aware, gpu-aware+preempt]
variants:
  itp-01: {workload.trace: microsoft_itp_2021/cluster01.csv, cluster.nodes.all.count: 8}
  itp-02: {workload.trace: microsoft_itp_2021/cluster02.csv, cluster.nodes.all.count: 13}
  itp-03: {workload.trace: microsoft_itp_2021/cluster03.csv, cluster.nodes.all.count: 22}
  itp-04: {workload.trace: microsoft_itp_2021/cluster04.csv, cluster.nodes.all.count: 77}
  itp-05: {workload.trace: microsoft_itp_2021/cluster05.csv, cluster.nodes.all.count: 2}
  itp-06: {workload.trace: microsoft_itp_2021/cluster06.csv, cluster.nodes.all.count: 14}
  itp-07: {workload.trace: microsoft_itp_2021/cluster07.csv, cluster.nodes.all.count: 40}
  itp-08: {workload.trace: microsoft_itp_2021/cluster08.csv, cluster.nodes.all.count: 10}
  itp-09: {workload.trace: microsoft_itp_2021/cluster09.csv, cluster.nodes.all.count: 5}
  itp-10: {workload.trace: microsoft_itp_2021/cluster10.csv, cluster.nodes.all.count: 2}
