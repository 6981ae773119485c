# Values for the official NATS chart (nats/nats, 1.0 or later) that add the store probe to every server's pod.
# Set the image and check the volume's name, then pass this file after your own values.
# Helm replaces lists: if your values already have podTemplate.patch, move this entry into it.
podTemplate:
  merge:
    spec:
      securityContext:
        # Lets the probe, which is not root, write beside the jetstream folder.
        # Any group will do: drop these two lines if your pods already have an fsGroup.
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
  patch:
    - op: add
      path: /spec/containers/-
      value:
        name: store-probe
        image: YOUR-REGISTRY/jetstream-exporter:YOUR-TAG
        args:
          - --store.probe-only
          - --store.dir=/data
          - --nats.monitor-url=http://127.0.0.1:8222
        ports:
          - {name: store-probe, containerPort: 7778}
        # No readiness probe: a sidecar that failed one would take its server out of the service.
        resources:
          requests: {cpu: 10m, memory: 32Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 65532
          runAsGroup: 65532
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
          # The chart calls this volume FULLNAME-js. The mount must be the whole volume, and writable.
          - {name: nats-js, mountPath: /data}
