# An Alertmanager configuration for these alerts. Put your own receivers in place of the webhooks.
#
# No route groups by `instance`, so the alerts of a pair of exporters share one notification.
route:
  receiver: tickets
  group_by: [system, alertname]
  group_wait: 1m
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [severity="info"]
      receiver: nobody

    - matchers: [severity="critical"]
      receiver: pager
      group_wait: 7s # A twin exporter's alert may come one 5 s evaluation later.
      repeat_interval: 4h
      routes:
        # One crash shows as several kinds of loss, on many streams. They make one page.
        - matchers:
            - invariant=~"consumer_ahead|stream_reset|messages_vanished|stream_vanished|replica_diverged|state_impossible|origin_reset"
          group_by: [system]
          routes:
            # `team` comes from stream or consumer metadata, through the exporter's config file.
            - &payments-pager {matchers: [team="payments"], receiver: payments-pager}
        - *payments-pager

    - matchers: [team="payments"]
      receiver: payments-tickets

inhibit_rules:
  # A read-only disk also makes the server report failed writes.
  - source_matchers: [alertname="JetStreamStoreReadOnly"]
    target_matchers: [alertname="JetStreamStoreError"]
    equal: [system, server]

  # It also resets streams, and those alerts name no server. They stay on the
  # status page, and page if they still fire when the store is repaired.
  - source_matchers: [alertname="JetStreamStoreReadOnly"]
    target_matchers: [alertname=~"JetStreamStreamReset|JetStreamConsumerAhead"]
    equal: [system]

  # A stream that reset or vanished explains all else about it and its consumers.
  - source_matchers: [alertname=~"JetStreamStreamReset|JetStreamStreamVanished"]
    target_matchers: [alertname=~"JetStream.+", alertname!~"JetStreamStreamReset|JetStreamStreamVanished|JetStreamNoLeader"]
    equal: [system, account, stream]

  # A server that is down or cannot write explains the other warnings about it.
  - source_matchers: [alertname=~"JetStreamServerDown|JetStreamStoreReadOnly|JetStreamStoreError"]
    target_matchers: [alertname=~"JetStream.+", alertname!="JetStreamServerDown", severity!="critical"]
    equal: [system, server]

  - source_matchers: [alertname="JetStreamServerDown"]
    target_matchers: [alertname="JetStreamDataStale"]
    equal: [instance]

  - source_matchers: [alertname="JetStreamSystemDown"]
    target_matchers: [alertname="JetStreamServerDown"]
    equal: [system]

receivers:
  - name: nobody
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/pager
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/tickets
  - name: payments-pager
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-pager
  - name: payments-tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-tickets
