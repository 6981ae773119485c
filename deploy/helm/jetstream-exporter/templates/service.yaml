apiVersion: v1
kind: Service
metadata:
  {{- include "exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "exporter.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 7778, targetPort: http}
