{{- if .Values.config }}
# A Secret, because the file may hold passwords.
apiVersion: v1
kind: Secret
metadata:
  {{- include "exporter.metadata" (dict "root" . "suffix" "config") | nindent 2 }}
stringData:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
{{- end }}
