{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "nodesmith.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "nodesmith.labels" . | fromYaml) .Values.serviceMonitor.additionalLabels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "nodesmith.selector" . | nindent 6 }}
  endpoints:
    - port: http-metrics
      path: /metrics
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
