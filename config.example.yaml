# Example for --config.file. Every key is optional; docs/configuration.md has them all.
# Validate a file with `jetstream-exporter check-config FILE`, and send SIGHUP to load it again.
# Relative paths start at this file's folder.

# Each source is one way into a NATS system. These add to any that are given by flag.
sources:
  # The monitoring ports of a cluster. dns+ reads every address of a name.
  - system: main
    monitor:
      urls:
        - dns+http://nats-headless.nats.svc:8222

  # A user of the system account finds every server by itself.
  - system: hub
    nats:
      url: tls://hub-1.example.com:4222,tls://hub-2.example.com:4222
      creds_file: secrets/system.creds
      tls:
        ca_file: secrets/ca.pem

  # A plain user sees its own account, here in the JetStream domain of a leaf node.
  - system: edge
    nats:
      url: nats://edge.example.com:4222
      user: exporter
      password_file: secrets/edge-password # or password_env: EDGE_PASSWORD
      domain: edge

# Stores to probe: auto, off, or SERVER=PATH for each store on this machine.
stores: auto

poll_interval: 15s # for consumers; streams, health and stores are read every 2s
timeout: 10s # for one read of one server
keep_findings: 1h # how long a loss stays after its condition ends

# Servers that were taken out of service on purpose. A discovered server that
# stays away is forgotten after retire_after in any case.
retired: [nats-old-3]
retire_after: 24h

# With include, only what matches is watched. Exclude then takes away from that.
# In a pattern * stands for any text; /this|that/ is a regular expression.
include:
  - system: [main, hub]
  - system: edge
    stream: "SENSORS_*"
exclude:
  - account: "sandbox-*"
  - stream: /KV_(cache|sessions)/
  - consumer: "debug-*"

# Metadata keys that become labels, so that alerts can be routed by team.
# A consumer that has no value of its own takes its stream's.
labels:
  - team
  - key: example.com/owner
    label: owner

# Thresholds and changes to checks. A later item wins over an earlier one,
# and an object's own metadata wins over all of them.
overrides:
  - thresholds: # without match: everywhere
      ack_pending: 10000
  - match:
      stream: ORDERS
    thresholds:
      last_message: 10m
      pending: 5000
  - match:
      stream: ORDERS
      consumer: nightly-export
    thresholds:
      pending: off
      last_ack: 26h
  - match:
      stream: "SENSORS_*"
    checks:
      unread_evicted: off # only the newest readings matter
      mirror_stalled: 30m # the uplink is often down this long

metrics:
  ephemerals: false # series for ephemeral consumers
  consumer_detail: false # the consumer families that are off by default
  max_series: 2000000 # checks cover everything, whatever the cap
