{{- define "nodesmith.role" }}
{{- $name := printf "%s-%s" (include "nodesmith.name" .root) .suffix }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "nodesmith.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "nodesmith.serviceAccount" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "nodesmith.labels" .root | nindent 4 }}
{{- end }}

{{- if not .Values.dryRun }}
{{ include "nodesmith.role" (dict "root" . "suffix" "lease" "namespace" (include "nodesmith.leaseNamespace" .)) }}
rules:
  # RBAC cannot limit a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Values.leaderElection.name | quote }}]
    verbs: [get, update]
{{- end }}

{{- if eq .Values.provider "aws" }}
{{ include "nodesmith.role" (dict "root" . "suffix" "dns" "namespace" "kube-system") }}
rules:
  # New nodes are told its address.
  - {apiGroups: [""], resources: [services], resourceNames: [kube-dns], verbs: [get]}
{{- end }}
