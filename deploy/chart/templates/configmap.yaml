{{- with include "nodesmith.files" . }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "nodesmith.metadata" $ | nindent 2 }}
data: {{- trim . | nindent 2 }}
{{- end }}
