global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

# Runbook links are made from the instance label, so it is the address that a browser on this machine can open.
scrape_configs:
  - job_name: jetstream
    static_configs:
      - targets: ["exporter:7778"]
        labels: {instance: "localhost:7778"}
  - job_name: jetstream-probe
    static_configs:
      - targets: ["probe:7778"]
        labels: {instance: "localhost:7779"}
