# The policies of policies.yaml on two real logs, each at its own times and as one batch.
# Needs: farm fetch alibaba-2023; farm fetch itp
name: policies-traces
replications: 10
cluster:
  nodes:
    - {name: all, gpus: 8}
variants:                         # The sizes are chosen so that jobs queue.
  alibaba:
    workload: &alibaba {trace: alibaba_2023/openb_pod_list_default.csv, from: 115d}
    cluster.nodes.all: &pods {count: 4, cpus: 128, memory: 768GiB}
  alibaba-batch:
    workload: {<<: *alibaba, mode: batch}
    cluster.nodes.all: *pods
  itp:
    workload: &itp {trace: microsoft_itp_2021/cluster07.csv}
    cluster.nodes.all.count: 40
  itp-batch:
    workload: {<<: *itp, mode: batch}
    cluster.nodes.all.count: 40
sweep:
  policy: [fifo, easy, skip, sjf+skip, gpu-aware]
