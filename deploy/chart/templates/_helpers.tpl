{{- define "nodesmith.name" -}}
{{- $name := contains "nodesmith" .Release.Name | ternary .Release.Name (printf "%s-nodesmith" .Release.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "nodesmith.selector" -}}
app.kubernetes.io/name: nodesmith
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nodesmith.labels" -}}
{{ include "nodesmith.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "nodesmith.metadata" -}}
name: {{ include "nodesmith.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "nodesmith.labels" . | nindent 2 }}
{{- end }}

{{- define "nodesmith.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "nodesmith.name" .) | quote -}}
{{- end }}

{{- define "nodesmith.leaseNamespace" -}}
{{- .Values.leaderElection.namespace | default .Release.Namespace -}}
{{- end }}

{{- define "nodesmith.podPlacement" -}}
{{- .Values.settings.podPlacement | default "bind" -}}
{{- end }}

{{- define "nodesmith.image" -}}
{{- with .Values.image -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end }}

{{/* The files of the chart's own ConfigMap. Empty if there are none. */}}
{{- define "nodesmith.files" -}}
{{- with .Values.kwok.instanceTypes }}
instance-types.json: {{ toJson . }}
{{- end }}
{{- with .Values.schedulerConfig }}
scheduler-config.json: {{ toJson . | toJson }}
{{- end }}
{{- end }}
