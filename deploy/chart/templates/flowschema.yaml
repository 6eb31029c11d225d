{{- /* On by default, also where an upgrade reuses values that lack the key. */}}
{{- if and (not .Values.dryRun) (ne (toString .Values.leaderElection.flowSchema) "false") }}
# Kubernetes gives this priority only to accounts in kube-system. Without it, a leader's renewals queue with
# all other requests, and a busy API server can cost it the Lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "nodesmith.name" . }}
  labels: {{- include "nodesmith.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "nodesmith.serviceAccount" . }}, namespace: {{ .Release.Namespace | quote }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [create, get, list, update]
          namespaces: [{{ include "nodesmith.leaseNamespace" . | quote }}]
          clusterScope: true
{{- end }}
