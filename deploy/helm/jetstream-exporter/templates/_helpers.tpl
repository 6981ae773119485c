{{/* A StatefulSet's name may have 52 characters, and ours add two to this. */}}
{{- define "exporter.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, and optionally a suffix for the name, a namespace and more labels. */}}
{{- define "exporter.metadata" -}}
name: {{ include "exporter.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ .namespace | default .root.Release.Namespace | quote }}
labels:
  {{- include "exporter.selector" .root | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  helm.sh/chart: {{ .root.Chart.Name }}-{{ .root.Chart.Version }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "exporter.args" -}}
{{- $monitorURLs := .Values.nats.monitorURLs }}
{{- if not (or $monitorURLs .Values.nats.urls .Values.config.sources) }}
{{- $monitorURLs = list "dns+http://nats-headless:8222" }}
{{- end -}}
- --state.dir=/var/lib/jetstream-exporter/data
- --shard.index=$(POD_NAME)
- --shard.count={{ int .Values.shards }}
{{- range $monitorURLs }}
- {{ print "--nats.monitor-url=" . | quote }}
{{- end }}
{{- range .Values.nats.urls }}
- {{ print "--nats.url=" . | quote }}
{{- end }}
{{- with .Values.nats.system }}
- {{ print "--nats.system=" . | quote }}
{{- end }}
{{- if .Values.config }}
- --config.file=/etc/jetstream-exporter/config.yaml
{{- end }}
{{- with .Values.webConfigFile }}
- {{ print "--web.config.file=" . | quote }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* The kubelet has no password or client certificate, so with a web config it only connects. */}}
{{- define "exporter.probe" -}}
{{- if .root.Values.webConfigFile -}}
tcpSocket: {port: http}
{{- else -}}
httpGet: {port: http, path: {{ .path }}}
{{- end }}
timeoutSeconds: 5
{{- end }}
