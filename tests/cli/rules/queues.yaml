# Orders, admissions and preemptions, on shares, gangs and unlike nodes.
cluster:
  shuffle: false
  nodes:
    - {count: 4, gpus: 8, gpu_memory: 80GiB, cpus: 96, memory: 768GiB, price: 20}
    - {count: 2, gpus: 4}
workload: {trace: ../../../configs/made-up-jobs.csv, load: 0.9}
sweep:
  policy:
    [fifo, sjf+skip, qssf+easy, aged-size+headroom, easy, easy-sjbf, conservative, least-remaining+skip+preempt,
     las+skip+rerank, easy+defragment, gpu-aware, srtf, tiresias, slurm, kueue, wfp3+easy, unicep+easy, f1+easy]
