# The whole stack on one machine. Nothing has a password, so every port is bound to loopback.
name: jetstream

x-exporter: &exporter
  build: ../..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  nats:
    image: docker.io/library/nats:2.15-alpine
    command: [--name=nats, --jetstream, --store_dir=/data, --http_port=8222]
    restart: unless-stopped
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats:/data"]

  exporter:
    <<: *exporter
    command: ["--nats.monitor-url=http://nats:8222"]
    ports: ["127.0.0.1:7778:7778"]
    volumes: ["exporter:/var/lib/jetstream-exporter"]

  probe:
    <<: *exporter
    command: [--store.probe-only, --store.dir=/data, "--nats.monitor-url=http://nats:8222"]
    # The NATS image runs as root, so only root may write to its volume.
    user: "0:0"
    ports: ["127.0.0.1:7779:7778"]
    volumes: ["nats:/data"]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../rules/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  alertmanager:
    image: docker.io/prom/alertmanager:v0.31.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../../rules/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    image: docker.io/grafana/grafana:12.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/jetstream-overview.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/datasources.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/dashboards.yaml:ro
      - ../../dashboards:/etc/dashboards:ro

volumes:
  nats:
  exporter:
  prometheus:
  alertmanager:
