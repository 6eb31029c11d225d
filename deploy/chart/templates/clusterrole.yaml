{{- $gates := .Values.settings.featureGates }}
{{- $read := "[get, list, watch]" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "nodesmith.name" . }}
  labels: {{- include "nodesmith.labels" . | nindent 4 }}
rules:
  # What decides where a pod can run.
  - apiGroups: [""]
    resources: [limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods]
    verbs: {{ $read }}
  - {apiGroups: [apps], resources: [daemonsets, deployments], verbs: {{ $read }}}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims, nodepools], verbs: {{ $read }}}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: {{ $read }}}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: {{ $read }}}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: {{ $read }}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: {{ $read }}}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattachments], verbs: {{ $read }}}
  {{- if eq .Values.provider "kwok" }}
  - {apiGroups: [karpenter.kwok.sh], resources: [kwoknodeclasses], verbs: {{ $read }}}
  {{- else if eq .Values.provider "aws" }}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: {{ $read }}}
  {{- end }}
  {{- if $gates.nodeOverlay }}
  - {apiGroups: [karpenter.sh], resources: [nodeoverlays], verbs: {{ $read }}}
  {{- end }}
  {{- if $gates.capacityBuffer }}
  # Buffers, and what they take their pods' shape from.
  - {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers], verbs: {{ $read }}}
  - {apiGroups: [""], resources: [podtemplates], verbs: {{ $read }}}
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: {{ $read }}}
  {{- end }}
  {{- if .Values.schedulerConfig }}
  # What default spread constraints take their selectors from.
  - {apiGroups: [""], resources: [replicationcontrollers, services], verbs: {{ $read }}}
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: {{ $read }}}
  {{- end }}

  {{- if not .Values.dryRun }}
  # To see Karpenter, or another nodesmith, at work in any namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: {{ list .Values.leaderElection.name "karpenter-leader-election" | uniq | toJson }}
    verbs: [list]
  # The life of claims and nodes.
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [create, delete, patch]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims/status, nodepools, nodepools/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [delete, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # Owner references with blockOwnerDeletion, where the API server enforces their permissions.
  - {apiGroups: [karpenter.sh], resources: [nodeclaims/finalizers, nodepools/finalizers], verbs: [update]}
  # Drains. A pod is deleted only at the end of a terminationGracePeriod.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  # Steering and surges. With both off, it is needed to take their marks off again.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  {{- if eq (include "nodesmith.podPlacement" .) "bind" }}
  # Puts planned pods on their nodes, past kube-scheduler.
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  {{- end }}
  {{- if eq .Values.provider "kwok" }}
  # A simulated machine has no kubelet to register it, and no driver to publish its devices.
  - {apiGroups: [""], resources: [nodes], verbs: [create]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [create]}
  {{- else if eq .Values.provider "aws" }}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses, ec2nodeclasses/status], verbs: [patch]}
  {{- end }}
  {{- if $gates.nodeOverlay }}
  - {apiGroups: [karpenter.sh], resources: [nodeoverlays/status], verbs: [patch]}
  {{- end }}
  {{- if $gates.capacityBuffer }}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers/status], verbs: [patch]}
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "nodesmith.name" . }}
  labels: {{- include "nodesmith.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "nodesmith.name" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "nodesmith.serviceAccount" . }}, namespace: {{ .Release.Namespace | quote }}}
