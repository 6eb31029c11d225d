# A cluster after a busy day, cut down to what matters. `nodesmith snapshot` saves your own.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
  disruption:
    budgets: [{nodes: "2"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: db}}
---
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/initialized: "true"
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/initialized: "true"
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/zone: us-east-1b
status:
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/initialized: "true"
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/zone: us-east-1c
status:
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/initialized: "true"
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: r5.xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 3920m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  namespace: shop
  labels: {app: web}
  ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 2Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  labels: {app: web}
  ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-2
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 2Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
  namespace: shop
  labels: {app: web}
  ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-3
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 2Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: search-0
  namespace: shop
  labels: {app: search}
  ownerReferences: [{kind: StatefulSet, name: search, controller: true}]
spec:
  nodeName: node-3
  containers: [{name: main, resources: {requests: {cpu: 1500m, memory: 6Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: shop
  labels: {app: db}
  ownerReferences: [{kind: StatefulSet, name: db, controller: true}]
spec:
  nodeName: node-4
  containers: [{name: main, resources: {requests: {cpu: 3, memory: 24Gi}}}]
