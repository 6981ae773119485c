{{- /* A pod's ordinal is its shard, so a pair takes two StatefulSets. */}}
{{- range $copy := .Values.pair | ternary (list "a" "b") (list "a") }}
{{- with $ }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "exporter.metadata" (dict "root" . "suffix" $copy) | nindent 2 }}
spec:
  serviceName: {{ include "exporter.name" . }}
  replicas: {{ int .Values.shards }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "exporter.selector" . | nindent 6 }}
      jetstream-exporter/copy: {{ $copy }}
  template:
    metadata:
      labels:
        {{- include "exporter.selector" . | nindent 8 }}
        jetstream-exporter/copy: {{ $copy }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ toYaml .Values.config | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "exporter.selector" . | nindent 20 }}
                    jetstream-exporter/copy: {{ eq $copy "a" | ternary "b" "a" }}
        {{- end }}
      containers:
        - name: exporter
          {{- $why := "no image is published, so build the Dockerfile and push it to a registry of yours" }}
          image: "{{ required (print "set image.repository: " $why) .Values.image.repository }}:{{ required (print "set image.tag: " $why) .Values.image.tag }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "exporter.args" . | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 7778}
          readinessProbe: {{- include "exporter.probe" (dict "root" . "path" "/-/ready") | nindent 12 }}
          livenessProbe: {{- include "exporter.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: state, mountPath: /var/lib/jetstream-exporter}
            {{- if .Values.config }}
            - {name: config, mountPath: /etc/jetstream-exporter, readOnly: true}
            {{- end }}
            {{- range $i, $name := .Values.secrets }}
            - {name: secret-{{ $i }}, mountPath: {{ print "/etc/secrets/" $name | quote }}, readOnly: true}
            {{- end }}
      volumes:
        {{- if not .Values.persistence.enabled }}
        - {name: state, emptyDir: {}}
        {{- end }}
        {{- if .Values.config }}
        - name: config
          secret: {secretName: {{ include "exporter.name" . }}-config}
        {{- end }}
        {{- range $i, $name := .Values.secrets }}
        - name: secret-{{ $i }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.persistence.size }}
  {{- end }}
{{- end }}
{{- end }}
