apiVersion: v1
kind: Service
metadata: {{- include "nodesmith.metadata" . | nindent 2 }}
spec:
  selector: {{- include "nodesmith.selector" . | nindent 4 }}
  ports:
    - {name: http-metrics, port: {{ .Values.ports.metrics }}, targetPort: http-metrics}
