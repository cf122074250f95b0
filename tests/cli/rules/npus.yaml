cluster:
  nodes:
    - {count: 2, gpus: 8}
    - {count: 1, gpus: 8, accelerator: npu}
sources:
  gpu: {gpus: {0.5: 1, 1: 3, 8: 1}, duration: {exponential: 1h}, project: a}
  npu: {gpus: {1: 3, 4: 1}, duration: {exponential: 30min}, accelerator: npu, project: b}
projects: {a: {quota: 12}, b: {quota: 4}}
workload: {jobs: 400, load: 0.7, mix: {gpu: 0.5, npu: 0.5}}
sweep:
  policy: [easy, drf+easy, fair-share+easy, multifactor+easy, gpu-aware, las+skip+rerank]
