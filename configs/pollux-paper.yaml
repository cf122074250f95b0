# The simulation of Qiao et al., "Pollux" (OSDI 2021): 160 training jobs in 8 hours on 64 T4s, with farm's
# gpu-aware-elastic beside the paper's three policies. docs/reference/validation.md has the figures.
# Needs: farm fetch pollux
# Other workloads are run as in: --set workload.trace=pollux/workloads/load-2.0/workload-1.csv
name: pollux-paper
replications: 5                   # The first is the workload as it is; the others shift its arrivals a little.
cluster:
  nodes: [{count: 16, gpus: 4, model: T4}]
workload:
  elastic: true
profiles:
  folders: pollux/profiles
  applications:
    ncf: {rigid: true}
    yolov3: {max_local_batch: 8}
sweep:
  workload.trace:
    workload-1: pollux/workloads/load-1.0/workload-1.csv
    workload-2: pollux/workloads/load-1.0/workload-2.csv
    workload-3: pollux/workloads/load-1.0/workload-3.csv
    workload-4: pollux/workloads/load-1.0/workload-4.csv
    workload-5: pollux/workloads/load-1.0/workload-5.csv
    workload-6: pollux/workloads/load-1.0/workload-6.csv
    workload-7: pollux/workloads/load-1.0/workload-7.csv
    workload-8: pollux/workloads/load-1.0/workload-8.csv
  policy:
    pollux: pollux
    tiresias: tiresias-scatter
    optimus: optimus
    gpu-aware-elastic: gpu-aware-elastic
