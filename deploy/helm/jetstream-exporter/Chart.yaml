apiVersion: v2
name: jetstream-exporter
description: Prometheus exporter that notices when NATS JetStream loses data
type: application
version: 0.1.0
