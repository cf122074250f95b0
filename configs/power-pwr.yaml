# After PWR (Lettich et al., CCGrid 2025): how much less does Alibaba's cluster draw as it fills, if placement counts
# the watts that it wakes? 3 traces x 5 placements x 3 replications = 45 runs. docs/guides/power.md has the figures.
# Needs: farm fetch alibaba-2023
name: power-pwr
replications: 3
cluster:
  file: alibaba_2023/openb_node_list_gpu_node.csv
  shuffle: true
workload:
  mode: fill
  load: 1
power:
  draw: full                      # As in the paper: a chip in use draws its maximum, and equal chips do not differ.
  variation: {gpu: 0, cpu: 0}
sweep:
  workload.trace:
    default: alibaba_2023/openb_pod_list_default.csv
    multigpu20: alibaba_2023/openb_pod_list_multigpu20.csv
    gpuspec10: alibaba_2023/openb_pod_list_gpuspec10.csv
  policy:
    fgd: fgd
    pwr: pwr
    pwr-50: {placement: {pwr-fgd: {weight: 0.05}}}
    pwr-100: {placement: {pwr-fgd: {weight: 0.1}}}
    pwr-200: {placement: {pwr-fgd: {weight: 0.2}}}
