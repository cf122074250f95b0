# The whole experiment of Weng et al., "Beware of Fragmentation" (USENIX ATC 2023): how full does each placement get
# Alibaba's 6,212 GPUs? 17 traces x 6 placements x 10 replications = 1,020 runs. docs/reference/validation.md has the figures.
# Needs: farm fetch alibaba-2023
name: fgd-paper
replications: 10
cluster:
  file: alibaba_2023/openb_node_list_gpu_node.csv
  shuffle: true                   # Ties go to the earliest node, so each replication has its own order.
workload:
  mode: fill
  load: 1.3
sweep:
  workload.trace:
    default: alibaba_2023/openb_pod_list_default.csv
    cpu050: alibaba_2023/openb_pod_list_cpu050.csv
    cpu100: alibaba_2023/openb_pod_list_cpu100.csv
    cpu200: alibaba_2023/openb_pod_list_cpu200.csv
    cpu250: alibaba_2023/openb_pod_list_cpu250.csv
    gpushare40: alibaba_2023/openb_pod_list_gpushare40.csv
    gpushare60: alibaba_2023/openb_pod_list_gpushare60.csv
    gpushare80: alibaba_2023/openb_pod_list_gpushare80.csv
    gpushare100: alibaba_2023/openb_pod_list_gpushare100.csv
    gpuspec10: alibaba_2023/openb_pod_list_gpuspec10.csv
    gpuspec20: alibaba_2023/openb_pod_list_gpuspec20.csv
    gpuspec25: alibaba_2023/openb_pod_list_gpuspec25.csv
    gpuspec33: alibaba_2023/openb_pod_list_gpuspec33.csv
    multigpu20: alibaba_2023/openb_pod_list_multigpu20.csv
    multigpu30: alibaba_2023/openb_pod_list_multigpu30.csv
    multigpu40: alibaba_2023/openb_pod_list_multigpu40.csv
    multigpu50: alibaba_2023/openb_pod_list_multigpu50.csv
  policy: [random, dot-product, gpu-clustering, gpu-packing, best-fit-2d, fgd]
