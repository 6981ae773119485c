# No image is published: build the Dockerfile and push it to a registry of yours.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# With no source here or in config, the exporter reads dns+http://nats-headless:8222:
# every server of a release of the official NATS chart named "nats", in the same namespace.
nats:
  # Monitoring ports. A dns+ prefix reads every address of a headless service.
  monitorURLs: []
  # Client URLs, to read through NATS instead. Give credentials with secrets, env and extraArgs.
  urls: []
  # The system label of these sources. If you set it, give the probe sidecars the same --nats.system.
  system: ""

# The content of --config.file. It is stored in a Secret, and a change restarts the pods.
config: {}

# Existing Secrets, each mounted at /etc/secrets/NAME.
secrets: []
# More flags, such as --nats.creds=/etc/secrets/nats-sys/sys.creds.
extraArgs: []
# Environment variables as in a container, such as NATS_PASSWORD from a secretKeyRef.
env: []
# --web.config.file, for TLS and basic auth: a path below /etc/secrets.
webConfigFile: ""

# Pods that share the accounts between them.
shards: 1
# Run every shard twice, on different nodes where possible.
pair: false

# Without a volume, a replaced pod forgets its findings and misses losses from while it was away.
persistence:
  enabled: true
  size: 1Gi
  storageClassName: ""

# The next three need the Prometheus Operator. Their labels are for its selectors.
serviceMonitor:
  enabled: false
  labels: {}
  # Any fields of an endpoint, such as scheme, tlsConfig and basicAuth.
  endpoint:
    interval: 15s

# Scrapes the store probes that deploy/nats-sidecar-values.yaml adds to the NATS pods.
sidecarMonitor:
  enabled: false
  labels: {}
  # Where NATS runs. The default is this release's namespace.
  namespace: ""
  podLabels:
    app.kubernetes.io/name: nats
  endpoint:
    interval: 15s

prometheusRule:
  enabled: false
  labels: {}
  # Runbook links become runbookBaseURL/ALERT. By default they point at the pod's address,
  # which a browser outside the cluster cannot open. The exporter serves them at /runbooks.
  runbookBaseURL: ""

# One ConfigMap per dashboard, for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
  # The default is this release's namespace.
  namespace: ""

# There is no memory limit by default: the need grows with the number of consumers.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
# Replaces the default, which keeps a pair apart.
affinity: {}
priorityClassName: ""
