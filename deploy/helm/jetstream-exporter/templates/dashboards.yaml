{{- with .Values.dashboards }}
{{- if .enabled }}
{{- $values := . }}
{{- /* The files are links into dashboards/. */}}
{{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
{{- $json := $.Files.Get $path }}
{{- $uid := required (print $path " holds no dashboard: the checkout needs symbolic links") (fromJson $json).uid }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "exporter.metadata" (dict "root" $ "suffix" (trimPrefix "jetstream-" $uid) "namespace" $values.namespace "labels" $values.labels) | nindent 2 }}
  {{- with $values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ base $path }}: |
    {{- $json | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
