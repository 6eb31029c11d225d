- kind: NodePool
  metadata: {name: p}
  spec:
    weight: 1
    limits: {cpu: 9}
    template:
      metadata: {labels: {a: b}}
      spec:
        nodeClassRef: {name: c}
        startupTaints: &taints [{key: k, effect: NoExecute}]
        requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot], minValues: 1}]
- {kind: KWOKNodeClass, metadata: {name: c}}
- {kind: NodeClaim, metadata: {name: c, labels: {karpenter.sh/nodepool: p}}, status: {providerID: i, capacity: {pods: 9}}}
- {kind: Node, metadata: {name: n}, spec: {providerID: i, unschedulable: true, taints: *taints}}
- {kind: CSINode, metadata: {name: n}, spec: {drivers: [{name: d, allocatable: {count: 1}}]}}
- {kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {containers: &c [{name: c}]}}}}
- {kind: Pod, metadata: {name: d-1, ownerReferences: [{kind: DaemonSet, name: d}]}, spec: {nodeName: n, containers: *c}}
