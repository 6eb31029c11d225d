{kind: StorageClass, metadata: {name: s}, provisioner: d, volumeBindingMode: WaitForFirstConsumer,
 allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]}
---
{kind: PersistentVolume, metadata: {name: v, labels: {topology.kubernetes.io/zone: a__b}}, spec: {capacity: {storage: 1}}}
---
{kind: PersistentVolumeClaim, metadata: {name: t-s-0}, spec: {accessModes: []}}
---
kind: StatefulSet
metadata: {name: s}
spec:
  replicas: 2
  volumeClaimTemplates: [{metadata: {name: t}, spec: {storageClassName: s}}]
  template:
    spec:
      containers: [{name: c}]
      volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: e, ephemeral: {volumeClaimTemplate: {}}}]
