# An EKS cluster with two managed node groups, cut down to what matters. `nodesmith snapshot` saves your own.
apiVersion: v1
kind: Node
metadata:
  name: general-1
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: general-1
    node.kubernetes.io/instance-type: m5.4xlarge
    topology.kubernetes.io/zone: eu-west-1a
status:
  allocatable: {cpu: 15890m, memory: 58277Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-2
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: general-2
    node.kubernetes.io/instance-type: m5.4xlarge
    topology.kubernetes.io/zone: eu-west-1b
status:
  allocatable: {cpu: 15890m, memory: 58277Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-3
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: general-3
    node.kubernetes.io/instance-type: m5.4xlarge
    topology.kubernetes.io/zone: eu-west-1c
status:
  allocatable: {cpu: 15890m, memory: 58277Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-4
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: general-4
    node.kubernetes.io/instance-type: m5.4xlarge
    topology.kubernetes.io/zone: eu-west-1a
status:
  allocatable: {cpu: 15890m, memory: 58277Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: data-1
  labels:
    eks.amazonaws.com/nodegroup: data
    eks.amazonaws.com/capacityType: ON_DEMAND
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: data-1
    node.kubernetes.io/instance-type: r5.4xlarge
    topology.kubernetes.io/zone: eu-west-1a
    role: data
spec:
  taints: [{key: role, value: data, effect: NoSchedule}]
status:
  allocatable: {cpu: 15890m, memory: 118312Mi, pods: "234"}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: general-1
  containers: [{name: main, resources: {requests: {cpu: 3, memory: 4Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: general-2
  containers: [{name: main, resources: {requests: {cpu: 3, memory: 4Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: general-3
  containers: [{name: main, resources: {requests: {cpu: 3, memory: 4Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: search-0
  namespace: shop
  labels: {app: search}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: search, controller: true}]
spec:
  nodeName: general-2
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 12Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: search-1
  namespace: shop
  labels: {app: search}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: search, controller: true}]
spec:
  nodeName: general-3
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 12Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: runner-0
  namespace: build
  labels: {app: runner}
  annotations: {karpenter.sh/do-not-disrupt: "true"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: runner, controller: true}]
spec:
  nodeName: general-4
  containers: [{name: main, resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
spec:
  nodeName: data-1
  nodeSelector: {role: data}
  tolerations: [{key: role, value: data}]
  containers: [{name: main, resources: {requests: {cpu: 2, memory: 24Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: db}}
