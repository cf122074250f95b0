# How much does preemption cut completion times, and how dear may a stop be before the gain is gone?
name: preemption
replications: 20
cluster:
  nodes:
    - {count: 32, gpus: 8}
workload:
  jobs: 20000
  load: 0.8
  mix: {training: 1}
sweep:
  policy:
    easy: easy
    sjf: sjf+easy
    sjf-preempt: sjf+easy+preempt
    sjf-preempt-slowly: {order: sjf, admission: easy, preemption: {preempt: {checkpoint: 10min, restart: 10min}}}
    sjf-preempt-unsaved: {order: sjf, admission: easy, preemption: {preempt: {lose_work: true}}}
    srtf: srtf
    tiresias: tiresias
