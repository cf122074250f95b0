cluster: {nodes: [{count: 1, gpus: 4}]}
workload: {trace: recorded.csv}
policy: easy
