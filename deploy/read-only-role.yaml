# What `nodesmith advise --cluster` and `nodesmith snapshot` read. Add the kinds of your operators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodesmith-read-only
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, podtemplates, replicationcontrollers, services,
                limitranges, persistentvolumes, persistentvolumeclaims]
    verbs: [list]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [list]
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers], verbs: [list]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims, nodeoverlays, nodepools], verbs: [list]}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list]}
  - {apiGroups: [eks.amazonaws.com], resources: [nodeclasses], verbs: [list]}
  - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [list]}
  - {apiGroups: [karpenter.k8s.gcp], resources: [gcenodeclasses], verbs: [list]}
  - {apiGroups: [cloud.google.com], resources: [computeclasses], verbs: [list]}
  - {apiGroups: [karpenter.kwok.sh], resources: [kwoknodeclasses], verbs: [list]}
