{{- if .Values.prometheusRule.enabled }}
{{- /* The file is a link to rules/alerts.yaml. It never passes through tpl, so its templates stay Prometheus' own. */}}
{{- $rules := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $groups := required "files/alerts.yaml holds no rules: the checkout needs symbolic links" $rules.groups }}
{{- with .Values.prometheusRule.runbookBaseURL }}
{{- $base := trimSuffix "/" . }}
{{- range $groups }}
{{- range .rules }}
{{- if .alert }}
{{- $_ := set .annotations "runbook_url" (replace "http://{{ $labels.instance }}/runbooks" $base .annotations.runbook_url) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "exporter.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
