# The simulation of Jayaram Subramanya et al., "Sia" (SOSP 2023): 160 training jobs in 8 hours on 64 GPUs of three
# models, with farm's gpu-aware-elastic beside Sia. docs/reference/validation.md has the figures.
# Needs: farm fetch sia
# Other workloads are run as in: --set workload.trace=sia/workloads/saturn/workload-1.csv
name: sia-paper
replications: 5                   # The first is the workload as it is; the others shift its arrivals a little.
cluster:
  nodes:
    - {name: aws, count: 6, gpus: 4, model: aws}            # T4
    - {name: dgx-ext, count: 2, gpus: 8, model: dgx-ext}    # A100
    - {name: rtx, count: 3, gpus: 8, model: rtx}            # RTX 2080 Ti
workload:
  elastic: true
profiles:
  folders: [sia/profiles, pollux/profiles]    # What Sia's files repeat may come from Pollux's.
  measured_on: aws
  speeds: learned
  applications:                   # The authors' calibration against their real cluster.
    bert: {slowdown: 1.2, restart: 120s}
    cifar10: {slowdown: 1.8, restart: 50s}
    deepspeech2: {slowdown: 1.2, restart: 25s}
    imagenet: {slowdown: 1.2, restart: 250s}
    ncf: {slowdown: 1.5, restart: 15s}
    yolov3: {slowdown: 1.2, restart: 80s}
sweep:
  workload.trace:
    workload-1: sia/workloads/philly/workload-1.csv
    workload-2: sia/workloads/philly/workload-2.csv
    workload-3: sia/workloads/philly/workload-3.csv
    workload-4: sia/workloads/philly/workload-4.csv
    workload-5: sia/workloads/philly/workload-5.csv
    workload-6: sia/workloads/philly/workload-6.csv
    workload-7: sia/workloads/philly/workload-7.csv
    workload-8: sia/workloads/philly/workload-8.csv
  policy:
    sia: {sia: {cap_batch: true}}
    gpu-aware-elastic: gpu-aware-elastic
