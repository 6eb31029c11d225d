{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "nodesmith.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "nodesmith.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  nodesmith.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
