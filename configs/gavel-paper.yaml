# Narayanan et al., "Heterogeneity-Aware Cluster Scheduling Policies for Deep Learning Workloads" (OSDI 2020): what
# knowing the GPU models is worth under three objectives. The labels are the authors'; "_perf" knows the models.
# docs/reference/validation.md has the figures. Another of their traces: --set workload.trace=gavel/philly/ed69ec.trace
# Needs: farm fetch gavel
name: gavel-paper
replications: 10                  # The first is the trace as it is; the others shift its arrivals a little.
cluster:
  nodes:                          # Placement has no effect in the authors' simulator, so a node is one GPU.
    - {name: v100, count: 8, gpus: 1, model: V100}
    - {name: p100, count: 16, gpus: 1, model: P100}
    - {name: k80, count: 24, gpus: 1, model: K80}
hardware:
  speeds: gavel/simulation_throughputs.json
  resize_cost: 0s                 # Nor does a move cost anything there.
workload:
  trace: gavel/max_min_fairness.csv
  measured_on: V100
  estimates: exact                # Finish-time fairness is told how many steps each job has left.
sweep:
  policy:
    max_min_fairness: {gavel: {aware: false}}
    max_min_fairness_perf: gavel
    finish_time_fairness: {gavel: {objective: finish-time, aware: false}}
    finish_time_fairness_perf: {gavel: {objective: finish-time}}
    fifo: {gavel: {objective: fifo, aware: false}}
    fifo_perf: {gavel: {objective: fifo}}
