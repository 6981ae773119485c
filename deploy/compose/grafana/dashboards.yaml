apiVersion: 1
providers:
  - name: jetstream
    folder: JetStream
    options:
      path: /etc/dashboards
