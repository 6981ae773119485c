{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "exporter.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "exporter.selector" . | nindent 6 }}
  endpoints:
    - {{ merge (dict "port" "http") .Values.serviceMonitor.endpoint | toJson }}
{{- end }}
