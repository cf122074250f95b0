cluster:
  nodes:
    - {count: 3, gpus: 4, model: V100}
    - {count: 2, gpus: 8, model: A100}
hardware:
  speeds:
    serial: 0.05
    across_nodes: 1.1
    table:
      - {class: vision, model: V100, speed: 10}
      - {class: vision, model: V100, gpus: 8, speed: 60}
      - {class: vision, model: A100, speed: 35}
      - {class: vision, model: A100, gpus: 8, speed: 150}
sources:
  lab: {gpus: {0.5: 1, 1: 3, 4: 2, 8: 1}, duration: {exponential: 2h}, class: {vision: 1, speech: 1}}
workload: {jobs: 150, load: 1.2, mix: lab, measured_on: V100, elastic: 2}
sweep:
  policy:
    easy: easy+fastest
    gavel: gavel
    unaware: {gavel: {aware: false}}
    finish-time: {gavel: {objective: finish-time}}
    in-order: {gavel: {objective: fifo}}
