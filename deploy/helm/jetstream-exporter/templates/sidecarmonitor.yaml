{{- with .Values.sidecarMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "exporter.metadata" (dict "root" $ "suffix" "probe" "labels" .labels) | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ .namespace | default $.Release.Namespace | quote }}]
  selector:
    matchLabels: {{- toYaml .podLabels | nindent 6 }}
  podMetricsEndpoints:
    - {{ merge (dict "port" "store-probe") .endpoint | toJson }}
{{- end }}
{{- end }}
