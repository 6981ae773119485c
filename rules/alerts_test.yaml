# promtool test rules alerts_test.yaml
#
# Each test is named after its alert. Its series are healthy for longer than the alert waits, then go bad.
# An expectation lists every alert that fires, so one without samples says that all are quiet.
# JetStreamExporterMissing is left out of the other tests, which have no exporter.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: JetStreamConsumerAhead
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="consumer_ahead", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: &firing 'group without (alertstate) (ALERTS{alertstate="firing", alertname!="JetStreamExporterMissing"})', eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamConsumerAhead", severity="critical", invariant="consumer_ahead", stream="S", consumer="C"}'}]}

  - name: A page has the figure, the names as quoted text, the team and a runbook
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="consumer_ahead", instance="e1:7778", account="A", stream="S", consumer="a\"<$(b)", team="payments"}', values: 1x1}
      - {series: 'nats_jetstream_invariant_violation_size{invariant="consumer_ahead", instance="e1:7778", account="A", stream="S", consumer="a\"<$(b)", team="payments"}', values: 37554699x1}
    alert_rule_test:
      - alertname: JetStreamConsumerAhead
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: critical, invariant: consumer_ahead, instance: 'e1:7778', account: A, stream: S, consumer: 'a"<$(b)', team: payments}
            exp_annotations:
              summary: A consumer is ahead of its stream and skips new messages.
              description: >-
                Consumer "a\"<$(b)" of stream "S" in account "A" was found 37554699 sequences past the end of its stream.
                It gets nothing until the stream catches up.
              runbook_url: http://e1:7778/runbooks/JetStreamConsumerAhead

  - name: JetStreamStreamReset
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="stream_reset", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamReset", severity="critical", invariant="stream_reset", stream="S"}'}]}

  - name: JetStreamMessagesVanished
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="messages_vanished", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMessagesVanished", severity="critical", invariant="messages_vanished", stream="S"}'}]}

  - name: JetStreamStreamVanished
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="stream_vanished", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamVanished", severity="critical", invariant="stream_vanished", stream="S"}'}]}

  - name: JetStreamReplicaDiverged
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="replica_diverged", stream="S", server="n1"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamReplicaDiverged", severity="critical", invariant="replica_diverged", stream="S", server="n1"}'}]}

  - name: JetStreamStateImpossible
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="state_impossible", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStateImpossible", severity="critical", invariant="state_impossible", stream="S"}'}]}

  - name: JetStreamOriginReset
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="origin_reset", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamOriginReset", severity="critical", invariant="origin_reset", stream="S"}'}]}

  - name: JetStreamStoreReadOnly
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_store_error{server="n1", reason="read_only"}', values: 0x1 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStoreReadOnly", severity="critical", server="n1", reason="read_only"}'}]}

  - name: JetStreamStoreError
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_store_error{server="n1", reason="no_space"}', values: 0x1 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStoreError", severity="critical", server="n1", reason="no_space"}'}]}

  - name: JetStreamStreamRewound
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="stream_rewound", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamRewound", severity="warning", invariant="stream_rewound", stream="S"}'}]}

  - name: JetStreamConsumerVanished
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="consumer_vanished", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamConsumerVanished", severity="warning", invariant="consumer_vanished", stream="S", consumer="C"}'}]}

  - name: JetStreamUnreadEvicted
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="unread_evicted", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamUnreadEvicted", severity="warning", invariant="unread_evicted", stream="S", consumer="C"}'}]}

  - name: JetStreamConsumerStalled
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="consumer_stalled", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamConsumerStalled", severity="warning", invariant="consumer_stalled", stream="S", consumer="C"}'}]}

  - name: JetStreamPendingMiscounted
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="pending_miscounted", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamPendingMiscounted", severity="warning", invariant="pending_miscounted", stream="S", consumer="C"}'}]}

  - name: JetStreamAckFloorStuck
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="ack_floor_stuck", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAckFloorStuck", severity="warning", invariant="ack_floor_stuck", stream="S", consumer="C"}'}]}

  - name: JetStreamConsumerRewound
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="consumer_rewound", stream="S", consumer="C"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamConsumerRewound", severity="warning", invariant="consumer_rewound", stream="S", consumer="C"}'}]}

  - name: JetStreamAckedRetained
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="acked_retained", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAckedRetained", severity="warning", invariant="acked_retained", stream="S"}'}]}

  - name: JetStreamReplicaStuck
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="replica_stuck", stream="S", server="n1"}', values: _x7 1x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamReplicaStuck", severity="warning", invariant="replica_stuck", stream="S", server="n1"}'}]}

  - name: JetStreamLeadersDisagree
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="leaders_disagree", stream="S"}', values: _x2 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamLeadersDisagree", severity="warning", invariant="leaders_disagree", stream="S"}'}]}

  - name: JetStreamNoLeader
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="no_leader", stream="S"}', values: _x4 1x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamNoLeader", severity="critical", invariant="no_leader", stream="S"}'}]}

  - name: JetStreamMirrorStalled
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="mirror_stalled", stream="S"}', values: _x7 1x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMirrorStalled", severity="warning", invariant="mirror_stalled", stream="S"}'}]}

  - name: JetStreamMetaPeersMissing
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_invariant_violation{invariant="meta_peers_missing", system="prod"}', values: _x7 1x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMetaPeersMissing", severity="warning", invariant="meta_peers_missing", system="prod"}'}]}

  - name: JetStreamServerDown
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_up{server="n1"}', values: 1x6 0x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerDown", severity="warning", server="n1"}'}]}

  - name: JetStreamSystemDown
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_up{system="prod", server="n1", instance="e1"}', values: 0x20}
      - {series: 'nats_jetstream_up{system="prod", server="n2", instance="e1"}', values: 0x20}
      - {series: 'nats_jetstream_up{system="prod", server="n2", instance="e2"}', values: 1x9 stale}
      - {series: 'nats_jetstream_up{system="lone", server="n1", instance="e1"}', values: 0x20}
    promql_expr_test:
      - {expr: &down 'group without (alertstate) (ALERTS{alertstate="firing", severity="critical"})', eval_time: 14m}
      - {expr: *down, eval_time: 15m, exp_samples: [{value: 1, labels: '{alertname="JetStreamSystemDown", severity="critical", system="prod", instance="e1"}'}]}

  - name: JetStreamServersUnwatched
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_meta_unwatched_members{system="prod"}', values: 0x16 2x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServersUnwatched", severity="warning", system="prod"}'}]}

  - name: JetStreamStoreNotProbed
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_store_probed{system="prod", server="n1", instance="central"}', values: 0x40}
      - {series: 'nats_jetstream_store_probed{system="prod", server="n1", instance="sidecar"}', values: 1x19 stale}
      - {series: 'nats_jetstream_store_probed{system="test", server="n1", instance="other"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 34m}
      - {expr: *firing, eval_time: 35m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStoreNotProbed", severity="warning", system="prod", server="n1", instance="central"}'}]}

  - name: JetStreamExporterDown
    interval: 1m
    input_series:
      - {series: 'up{job="any", instance="e1"}', values: 1x9 0x120}
      - {series: 'jetstream_exporter_ready{job="any", instance="e1"}', values: 1x9 stale}
      - {series: 'up{job="any", instance="e2"}', values: 1x130}
      - {series: 'jetstream_exporter_ready{job="any", instance="e2"}', values: 1x130}
      - {series: 'up{job="node", instance="not-ours"}', values: 0x130}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m}
      - {expr: *firing, eval_time: 15m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterDown", severity="warning", job="any", instance="e1"}'}]}
      - {expr: *firing, eval_time: 130m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterDown", severity="warning", job="any", instance="e1"}'}]}

  - name: JetStreamExporterMissing
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_ready{job="any", instance="e1"}', values: 1x59 stale}
      - {series: 'jetstream_exporter_ready{job="any", instance="old-pod"}', values: 1x20 stale}
      - {series: 'jetstream_exporter_ready{job="any", instance="new-pod"}', values: _x19 1x70}
    promql_expr_test:
      - {expr: &all 'group without (alertstate) (ALERTS{alertstate="firing"})', eval_time: 64m}
      - {expr: *all, eval_time: 65m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterMissing", severity="warning", job="any", instance="e1"}'}, {value: 1, labels: '{alertname="JetStreamExporterMissing", severity="warning", job="any", instance="old-pod"}'}]}

  - name: JetStreamExporterMissing before the first exporter and after the last
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_ready{job="any", instance="e1"}', values: _x10 1x9 stale}
    promql_expr_test:
      - {expr: *all, eval_time: 5m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterMissing", severity="warning"}'}]}
      - {expr: *all, eval_time: 24m}
      - {expr: *all, eval_time: 25m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterMissing", severity="warning", job="any", instance="e1"}'}]}
      - {expr: *all, eval_time: 150m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterMissing", severity="warning"}'}]}

  - name: JetStreamShardMissing
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_shards{job="any", instance="e0"}', values: 2x20}
      - {series: 'jetstream_exporter_shard_index{job="any", instance="e0"}', values: 0x20}
      - {series: 'jetstream_exporter_shards{job="any", instance="e0-twin"}', values: 2x20}
      - {series: 'jetstream_exporter_shard_index{job="any", instance="e0-twin"}', values: 0x20}
      - {series: 'jetstream_exporter_shards{job="any", instance="e1"}', values: 2x9 stale}
      - {series: 'jetstream_exporter_shard_index{job="any", instance="e1"}', values: 1x9 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m}
      - {expr: *firing, eval_time: 15m, exp_samples: [{value: 1, labels: '{alertname="JetStreamShardMissing", severity="warning", job="any", instance="e0"}'}, {value: 1, labels: '{alertname="JetStreamShardMissing", severity="warning", job="any", instance="e0-twin"}'}]}

  - name: JetStreamExporterStale
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_report_age_seconds{instance="e1"}', values: 2x6 300x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterStale", severity="warning", instance="e1"}'}]}

  - name: JetStreamExporterStale when never ready
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_ready{instance="e1"}', values: 0x1 1x9 0x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 16m}
      - {expr: *firing, eval_time: 17m, exp_samples: [{value: 1, labels: '{alertname="JetStreamExporterStale", severity="warning", instance="e1"}'}]}

  - name: JetStreamDataStale
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_data_age_seconds{target="n1", read="consumers"}', values: 200x11 600x11}
      - {series: 'jetstream_exporter_poll_interval_seconds{target="n1", read="consumers"}', values: 60x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 21m}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: '{alertname="JetStreamDataStale", severity="warning", target="n1", read="consumers"}'}]}

  - name: JetStreamPollingPaced
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_poll_paced{target="n1", read="consumers"}', values: 0x31 1x31}
    promql_expr_test:
      - {expr: *firing, eval_time: 61m}
      - {expr: *firing, eval_time: 62m, exp_samples: [{value: 1, labels: '{alertname="JetStreamPollingPaced", severity="warning", target="n1", read="consumers"}'}]}

  - name: JetStreamSeriesCapped
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_series_dropped{instance="e1"}', values: 0x16 120x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamSeriesCapped", severity="warning", instance="e1"}'}]}

  - name: JetStreamConfigReloadFailed
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_config_last_reload_successful{instance="e1"}', values: 1x6 0x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamConfigReloadFailed", severity="warning", instance="e1"}'}]}

  - name: JetStreamLedgerUnwritable
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_ledger_unwritable{instance="e1"}', values: 0x3 1x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamLedgerUnwritable", severity="warning", instance="e1"}'}]}

  - name: JetStreamLedgerCorrupt
    interval: 1m
    input_series:
      - {series: 'jetstream_exporter_ledger_corrupt_files{instance="e1"}', values: 0x1 1x1}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - {expr: *firing, eval_time: 2m, exp_samples: [{value: 1, labels: '{alertname="JetStreamLedgerCorrupt", severity="warning", instance="e1"}'}]}

  - name: JetStreamServerUnhealthy
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_healthy{server="n1"}', values: 1x11 0x11}
    promql_expr_test:
      - {expr: *firing, eval_time: 21m}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerUnhealthy", severity="warning", server="n1"}'}]}

  - name: JetStreamServerRestarting
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_restarts_total{server="n1"}', values: 0x30 1x4 2x4 3x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m}
      - {expr: *firing, eval_time: 41m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerRestarting", severity="warning", server="n1"}'}]}

  - name: JetStreamServerMemoryHigh
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_memory_usage_ratio{server="n1"}', values: 0.85x11 0.95x11}
    promql_expr_test:
      - {expr: *firing, eval_time: 21m}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerMemoryHigh", severity="warning", server="n1"}'}]}

  - name: JetStreamMemoryOvercommitted
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_memory_promised_ratio{server="n1"}', values: 1x16 1.5x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMemoryOvercommitted", severity="warning", server="n1"}'}]}

  - name: JetStreamServerCPUHigh
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_cpu_usage_ratio{server="n1"}', values: 0.8x16 0.95x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerCPUHigh", severity="warning", server="n1"}'}]}

  - name: JetStreamDiskNearlyFull
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_store_usage_ratio{server="n1"}', values: 0.85x6 0.95x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamDiskNearlyFull", severity="warning", server="n1"}'}]}

  - name: JetStreamServerNearLimit
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_file_store_usage_ratio{server="n1"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_server_memory_store_usage_ratio{server="n1"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_server_ha_asset_usage_ratio{server="n1"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_server_connection_usage_ratio{server="n1"}', values: 0.85x6 0.95x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamServerNearLimit", severity="warning", server="n1", limit="max_file_store"}'}, {value: 1, labels: '{alertname="JetStreamServerNearLimit", severity="warning", server="n1", limit="max_memory_store"}'}, {value: 1, labels: '{alertname="JetStreamServerNearLimit", severity="warning", server="n1", limit="max_ha_assets"}'}, {value: 1, labels: '{alertname="JetStreamServerNearLimit", severity="warning", server="n1", limit="max_connections"}'}]}

  - name: JetStreamAccountNearLimit
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_account_storage_usage_ratio{account="A"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_account_memory_usage_ratio{account="A"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_account_stream_usage_ratio{account="A"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_account_tier_storage_usage_ratio{account="A", tier="R3"}', values: 0.85x6 0.95x6}
      - {series: 'nats_jetstream_account_tier_memory_usage_ratio{account="A", tier="R3"}', values: 0.85x6 0.95x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAccountNearLimit", severity="warning", account="A", limit="storage"}'}, {value: 1, labels: '{alertname="JetStreamAccountNearLimit", severity="warning", account="A", limit="memory"}'}, {value: 1, labels: '{alertname="JetStreamAccountNearLimit", severity="warning", account="A", limit="streams"}'}, {value: 1, labels: '{alertname="JetStreamAccountNearLimit", severity="warning", account="A", tier="R3", limit="storage"}'}, {value: 1, labels: '{alertname="JetStreamAccountNearLimit", severity="warning", account="A", tier="R3", limit="memory"}'}]}

  - name: JetStreamSlowConsumers
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_slow_consumers_total{server="n1"}', values: 0x4 50x24 51+1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m}
      - {expr: *firing, eval_time: 44m}
      - {expr: *firing, eval_time: 45m, exp_samples: [{value: 1, labels: '{alertname="JetStreamSlowConsumers", severity="warning", server="n1"}'}]}

  - name: JetStreamAPIBacklog
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_meta_pending_operations{server="n1"}', values: 500x6 8000x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 11m}
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAPIBacklog", severity="warning", server="n1"}'}]}

  - name: JetStreamAPIErrors
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_api_requests_total{server="n1"}', values: 0+1000x60}
      - {series: 'nats_jetstream_server_api_errors_total{server="n1"}', values: 0+400x30 12900+900x29}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m}
      - {expr: *firing, eval_time: 55m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAPIErrors", severity="info", server="n1"}'}]}

  - name: JetStreamCertificateExpiring
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_certificate_expiry_timestamp_seconds{server="n1"}', values: 605100x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamCertificateExpiring", severity="warning", server="n1"}'}]}

  - name: JetStreamVersionSkew
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_info{system="prod", server="n1", version="2.12.15"}', values: 1x130}
      - {series: 'nats_jetstream_server_info{system="prod", server="n2", version="2.12.15"}', values: 1x61 stale}
      - {series: 'nats_jetstream_server_info{system="prod", server="n2", version="2.15.3"}', values: _x62 1x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 121m}
      - {expr: *firing, eval_time: 122m, exp_samples: [{value: 1, labels: '{alertname="JetStreamVersionSkew", severity="info", system="prod"}'}]}

  - name: JetStreamStreamFull
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_full{stream="S"}', values: 0x3 1x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamFull", severity="warning", stream="S"}'}]}

  - name: JetStreamStreamNearlyFull
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_usage_ratio{stream="S"}', values: 0.85x11 0.95x11}
      - {series: 'nats_jetstream_stream_full{stream="S"}', values: 0x30}
      - {series: 'nats_jetstream_stream_usage_ratio{stream="discards-old"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 21m}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamNearlyFull", severity="warning", stream="S"}'}]}

  - name: JetStreamStreamNearConsumerLimit
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_consumer_usage_ratio{stream="S"}', values: 0.85x11 0.95x11}
      - {series: 'nats_jetstream_stream_consumers{stream="S"}', values: 900x30}
      - {series: 'nats_jetstream_stream_consumer_usage_ratio{stream="exclusive"}', values: 1x30}
      - {series: 'nats_jetstream_stream_consumers{stream="exclusive"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 21m}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: '{alertname="JetStreamStreamNearConsumerLimit", severity="warning", stream="S"}'}]}

  - name: A stream without max_consumers has its account's limit, or else the server's
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_server_default_max_consumers{system="prod", server="n1"}', values: 1000x11}
      - {series: 'nats_jetstream_server_default_max_consumers{system="prod", server="n2"}', values: 1000x11}
      - {series: 'nats_jetstream_account_max_consumers{system="prod", account="B"}', values: 5000x11}
      - {series: 'nats_jetstream_stream_consumers{system="prod", account="A", stream="near"}', values: 950x11}
      - {series: 'nats_jetstream_stream_consumers{system="prod", account="A", stream="past"}', values: 2000x11}
      - {series: 'nats_jetstream_stream_consumers{system="prod", account="A", stream="own"}', values: 950x11}
      - {series: 'nats_jetstream_stream_consumer_usage_ratio{system="prod", account="A", stream="own"}', values: 0.1x11}
      - {series: 'nats_jetstream_stream_consumers{system="prod", account="B", stream="roomy"}', values: 950x11}
      - {series: 'nats_jetstream_stream_consumers{system="prod", account="B", stream="near"}', values: 4900x11}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {value: 1, labels: '{alertname="JetStreamStreamNearConsumerLimit", severity="warning", system="prod", account="A", stream="near"}'}
          - {value: 1, labels: '{alertname="JetStreamStreamNearConsumerLimit", severity="warning", system="prod", account="B", stream="near"}'}

  - name: JetStreamMemoryStreamUnbounded
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_memory_unbounded{stream="S"}', values: _x17 1x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMemoryStreamUnbounded", severity="warning", stream="S"}'}]}

  - name: JetStreamLeaderChurn
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_leader_info{stream="S", server="n1"}', values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale}
      - {series: 'nats_jetstream_stream_leader_info{stream="S", server="n2"}', values: _ 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale}
      - {series: 'nats_jetstream_meta_leader_info{system="prod", server="n1"}', values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale}
      - {series: 'nats_jetstream_meta_leader_info{system="prod", server="n2"}', values: _ 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 9m, exp_samples: [{value: 1, labels: '{alertname="JetStreamLeaderChurn", severity="warning", stream="S"}'}, {value: 1, labels: '{alertname="JetStreamLeaderChurn", severity="warning", system="prod"}'}]}

  - name: JetStreamReplicaLagging
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_replica_lag_entries{stream="S", server="n1"}', values: 500x16 50000x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamReplicaLagging", severity="warning", stream="S", server="n1"}'}]}

  - name: JetStreamMirrorLagging
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_origin_lag_messages{stream="S", origin="O"}', values: 500x16 50000x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMirrorLagging", severity="warning", stream="S", origin="O"}'}]}

  - name: JetStreamBacklogNearLimit
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_backlog_limit_ratio{stream="S", consumer="C"}', values: 0.7x3 0.9x3}
      - {series: 'nats_jetstream_consumer_backlog_limit_ratio{stream="S", consumer="lossy"}', values: 0.7x3 0.9x3}
      - {series: 'nats_jetstream_consumer_eviction_accepted{stream="S", consumer="lossy"}', values: 1x35}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamBacklogNearLimit", severity="warning", stream="S", consumer="C"}'}]}

  - name: JetStreamBacklogGrowing
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_pending_messages{stream="S", consumer="C"}', values: 0x19 2000+500x30}
      - {series: 'nats_jetstream_consumer_pending_messages{stream="S", consumer="draining-a-burst"}', values: 0x9 90000-1000x40}
      - {series: 'nats_jetstream_consumer_pending_messages{stream="S", consumer="steady"}', values: 5000x50}
    promql_expr_test:
      - {expr: *firing, eval_time: 39m}
      - {expr: *firing, eval_time: 40m, exp_samples: [{value: 1, labels: '{alertname="JetStreamBacklogGrowing", severity="warning", stream="S", consumer="C"}'}]}

  - name: JetStreamBacklogUnattended
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_unattended_messages{stream="S", consumer="C"}', values: _x17 6x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamBacklogUnattended", severity="warning", stream="S", consumer="C"}'}]}

  - name: JetStreamRedeliveries
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_redelivered_messages{stream="S", consumer="C"}', values: 10x50}
      - {series: 'nats_jetstream_consumer_delivered_stream_sequence{stream="S", consumer="C"}', values: 0+1000x50}
      - {series: 'nats_jetstream_consumer_deliveries_total{stream="S", consumer="C"}', values: 0+1100x25 29500+2000x24}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m}
      - {expr: *firing, eval_time: 45m, exp_samples: [{value: 1, labels: '{alertname="JetStreamRedeliveries", severity="warning", stream="S", consumer="C"}'}]}

  - name: JetStreamMaxDeliveries
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_max_deliveries_total{stream="S", consumer="C"}', values: _x5 1x29 3x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMaxDeliveries", severity="warning", stream="S", consumer="C"}'}]}
      - {expr: *firing, eval_time: 34m}
      - {expr: *firing, eval_time: 35m, exp_samples: [{value: 1, labels: '{alertname="JetStreamMaxDeliveries", severity="warning", stream="S", consumer="C"}'}]}

  - name: Missed scrapes are neither elections nor new failures
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_stream_leader_info{stream="S", server="n1"}', values: 1x19 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1x9}
      - {series: 'nats_jetstream_consumer_max_deliveries_total{stream="S", consumer="C"}', values: 7x19 stale 7x24}
    promql_expr_test:
      - {expr: *firing, eval_time: 35m}

  - name: JetStreamAckWindowTooLarge
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_consumer_ack_window_excess_messages{stream="S", consumer="C"}', values: _x17 900x16}
      - {series: 'nats_jetstream_consumer_ack_window_excess_messages{stream="S", consumer="lossy"}', values: _x17 900x16}
      - {series: 'nats_jetstream_consumer_eviction_accepted{stream="S", consumer="lossy"}', values: 1x35}
    promql_expr_test:
      - {expr: *firing, eval_time: 31m}
      - {expr: *firing, eval_time: 32m, exp_samples: [{value: 1, labels: '{alertname="JetStreamAckWindowTooLarge", severity="warning", stream="S", consumer="C"}'}]}

  - name: JetStreamThresholdExceeded
    interval: 1m
    input_series:
      - {series: 'nats_jetstream_threshold_exceeded{stream="S", consumer="C", threshold="pending"}', values: 0x3 1x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{value: 1, labels: '{alertname="JetStreamThresholdExceeded", severity="warning", stream="S", consumer="C", threshold="pending"}'}]}
