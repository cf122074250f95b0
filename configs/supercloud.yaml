# Does backfilling work with the time limits that users really give? MIT Supercloud's GPU jobs, a month at a time.
# Needs: farm fetch supercloud
# Without that log, it takes the sample that it was tried on, mit_supercloud/slurm-log-queueing-clean.csv, and says so.
name: supercloud
cluster:
  nodes:                          # 32 nodes like the real 224, so that every month can reach the load.
    - {count: 32, gpus: 2, model: volta, gpu_memory: 32GiB, cpus: 40, memory: 383300MiB}
workload:
  trace: mit_supercloud/slurm-log.csv
  where: {partition: normal}
  windows: 30d                    # Each month is a replication, stretched to the load.
sweep:
  workload.load: [0.7, 0.85]
  policy: [fifo, easy, skip, sjf+skip]
