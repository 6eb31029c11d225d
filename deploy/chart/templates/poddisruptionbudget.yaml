{{- if not .Values.dryRun }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "nodesmith.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nodesmith.selector" . | nindent 6 }}
{{- end }}
