{{- $files := include "nodesmith.files" . }}
{{- $configMaps := compact (list (and $files (include "nodesmith.name" .)) .Values.kwok.instanceTypesConfigMap) }}
{{- $selector := include "nodesmith.selector" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "nodesmith.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.dryRun | ternary (min 1 .Values.replicas) .Values.replicas }}
  strategy:
    # The few nodes that may run it need no room for a further pod.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nodesmith.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # The files are read once, so a change to them must restart the pods.
        checksum/files: {{ sha256sum $files }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "nodesmith.serviceAccount" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- $plain := pick .Values "affinity" "dnsPolicy" "hostNetwork" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- toYaml $plain | nindent 6 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ hasKey . "labelSelector" | ternary . (merge (dict "labelSelector" (dict "matchLabels" $selector)) .) | toYaml | indent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - name: controller
          image: {{ include "nodesmith.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "nodesmith.args" . | trim | nindent 12 }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http-metrics, containerPort: {{ .Values.ports.metrics }}}
            - {name: http-health, containerPort: {{ .Values.ports.health }}}
          startupProbe:
            httpGet: {path: /healthz, port: http-health}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http-health}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http-health}
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- with $configMaps }}
          volumeMounts:
            - {name: files, mountPath: /etc/nodesmith, readOnly: true}
      volumes:
        - name: files
          projected:
            sources:
              {{- range . }}
              - configMap: {name: {{ quote . }}}
              {{- end }}
      {{- end }}
