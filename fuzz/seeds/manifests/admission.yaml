kind: List
items:
- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}
- {kind: RuntimeClass, metadata: {name: r}, overhead: {podFixed: {cpu: 1}}}
- {kind: PriorityClass, metadata: {name: p}, value: 1, globalDefault: true}
- {kind: Service, metadata: {name: s}, spec: {selector: {a: b}}}
- kind: Job
  metadata: {generateName: j}
  spec:
    completions: 2
    template: &pod {metadata: {labels: {a: b}}, spec: {runtimeClassName: r, containers: [{name: c}]}}
- {kind: ReplicaSet, metadata: {name: r}, spec: {template: *pod}}
- {kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {minReplicas: 2, scaleTargetRef: &r {kind: ReplicaSet, name: r}}}
- {kind: CapacityBuffer, metadata: {name: b}, spec: {scalableRef: *r, percentage: 150, limits: {pods: 4}}}
- {apiVersion: a.io/v1, kind: Cache, metadata: {name: c}, spec: {replicas: 1}}
