# Alerts for jetstream-exporter. They load in Prometheus 2.42 and 3.x, and depend on no job name.
# critical: a person must act now. warning: a ticket. info: no action.
groups:
  # The exporter has confirmed these, so they do not wait. It keeps a finding for an hour after its condition ends.
  # The _size series only supplies the figure for the description: a finding alerts without it.
  - name: jetstream-loss
    rules:
      - alert: JetStreamConsumerAhead
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="consumer_ahead"}
          or 0 * nats_jetstream_invariant_violation{invariant="consumer_ahead"}
        labels: {severity: critical}
        annotations:
          summary: A consumer is ahead of its stream and skips new messages.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} was found{{ if $value }} {{ printf "%.0f" $value }} sequences{{ end }}
            past the end of its stream. It gets nothing until the stream catches up.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamConsumerAhead

      - alert: JetStreamStreamReset
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="stream_reset"}
          or 0 * nats_jetstream_invariant_violation{invariant="stream_reset"}
        labels: {severity: critical}
        annotations:
          summary: A stream lost messages and is reusing their sequences.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} fell
            back{{ if $value }} by {{ printf "%.0f" $value }} sequences{{ end }}. Acknowledged messages may be gone, and
            its consumers may skip new ones.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamReset

      - alert: JetStreamMessagesVanished
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="messages_vanished"}
          or 0 * nats_jetstream_invariant_violation{invariant="messages_vanished"}
        labels: {severity: critical}
        annotations:
          summary: A stream has lost messages.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is
            missing{{ if $value }} {{ printf "%.0f" $value }}{{ end }} messages{{ if $labels.server }} on server
            {{ printf "%q" $labels.server }}{{ end }} that no limit, expiry or purge explains.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMessagesVanished

      - alert: JetStreamStreamVanished
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="stream_vanished"}
          or 0 * nats_jetstream_invariant_violation{invariant="stream_vanished"}
        labels: {severity: critical}
        annotations:
          summary: A stream did not come back from a restart.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is gone{{ if $value }},
            with {{ printf "%.0f" $value }} messages{{ end }}. Look for its files before making it again.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamVanished

      - alert: JetStreamReplicaDiverged
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="replica_diverged"}
          or 0 * nats_jetstream_invariant_violation{invariant="replica_diverged"}
        labels: {severity: critical}
        annotations:
          summary: Replicas of a stream hold different messages.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} has replicas that
            disagree{{ if $value }} by {{ printf "%.0f" $value }}{{ end }}. {{ if $labels.server }}Server
            {{ printf "%q" $labels.server }} differs from the rest.{{ else }}There is no majority.{{ end }}
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamReplicaDiverged

      - alert: JetStreamStateImpossible
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="state_impossible"}
          or 0 * nats_jetstream_invariant_violation{invariant="state_impossible"}
        labels: {severity: critical}
        annotations:
          summary: A stream or consumer has corrupt state.
          description: >-
            {{ if $labels.consumer }}Consumer {{ printf "%q" $labels.consumer }} of stream{{ else }}Stream{{ end }}
            {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} has figures that cannot all be
            true{{ if $value }}: they are out by {{ printf "%.0f" $value }}{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStateImpossible

      - alert: JetStreamOriginReset
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="origin_reset"}
          or 0 * nats_jetstream_invariant_violation{invariant="origin_reset"}
        labels: {severity: critical}
        annotations:
          summary: A mirror or source is ahead of its origin and skips new messages.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} was
            found{{ if $value }} {{ printf "%.0f" $value }} sequences{{ end }} past the end of its origin. It copies
            nothing until the origin catches up.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamOriginReset

      - alert: JetStreamStoreReadOnly
        expr: nats_jetstream_store_error{reason="read_only"} == 1
        labels: {severity: critical}
        annotations:
          summary: A JetStream store is read-only.
          description: >-
            The store of server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} is read-only. Its
            streams can reset to sequence 0 while the server says it is healthy.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStoreReadOnly

      - alert: JetStreamStoreError
        expr: nats_jetstream_store_error{reason!="read_only"} == 1
        labels: {severity: critical}
        annotations:
          summary: A JetStream store cannot be written.
          description: >-
            The store of server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} fails with
            {{ $labels.reason }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStoreError

  # The exporter has seen these last. Those with a `for` also arise while one server restarts.
  - name: jetstream-invariants
    rules:
      - alert: JetStreamStreamRewound
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="stream_rewound"}
          or 0 * nats_jetstream_invariant_violation{invariant="stream_rewound"}
        labels: {severity: warning}
        annotations:
          summary: A stream fell back, perhaps on purpose.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} fell back or lost
            messages{{ if $value }} ({{ printf "%.0f" $value }}){{ end }}. A restore, a recreation or memory storage may
            explain it.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamRewound

      - alert: JetStreamConsumerVanished
        expr: nats_jetstream_invariant_violation{invariant="consumer_vanished"} == 1
        labels: {severity: warning}
        annotations:
          summary: A durable consumer did not come back from a restart.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} is gone, and its position with it.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamConsumerVanished

      - alert: JetStreamUnreadEvicted
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="unread_evicted"}
          or 0 * nats_jetstream_invariant_violation{invariant="unread_evicted"}
        labels: {severity: warning}
        annotations:
          summary: Limits removed messages before a consumer got them.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} lost{{ if $value }} at least {{ printf "%.0f" $value }}{{ end }} unread
            messages to the limits of its stream.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamUnreadEvicted

      - alert: JetStreamConsumerStalled
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="consumer_stalled"}
          or 0 * nats_jetstream_invariant_violation{invariant="consumer_stalled"}
        labels: {severity: warning}
        annotations:
          summary: A consumer delivers nothing although a client is waiting.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} has{{ if $value }} {{ printf "%.0f" $value }}{{ end }} messages pending
            and a client with room, yet delivers nothing.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamConsumerStalled

      - alert: JetStreamPendingMiscounted
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="pending_miscounted"}
          or 0 * nats_jetstream_invariant_violation{invariant="pending_miscounted"}
        labels: {severity: warning}
        annotations:
          summary: A consumer's pending count contradicts its stream.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} reports a pending count that is wrong{{ if $value }} by at least
            {{ printf "%.0f" $value }}{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamPendingMiscounted

      - alert: JetStreamAckFloorStuck
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="ack_floor_stuck"}
          or 0 * nats_jetstream_invariant_violation{invariant="ack_floor_stuck"}
        labels: {severity: warning}
        annotations:
          summary: A consumer redelivers the same messages without end.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} keeps redelivering{{ if $value }} {{ printf "%.0f" $value }}{{ end }}
            messages, and its ack floor does not move.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAckFloorStuck

      - alert: JetStreamConsumerRewound
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="consumer_rewound"}
          or 0 * nats_jetstream_invariant_violation{invariant="consumer_rewound"}
        labels: {severity: warning}
        annotations:
          summary: A consumer went back over acknowledged messages.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} had its ack floor fall{{ if $value }} by {{ printf "%.0f" $value }}
            sequences{{ end }}, so handled messages are delivered again.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamConsumerRewound

      - alert: JetStreamAckedRetained
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="acked_retained"}
          or 0 * nats_jetstream_invariant_violation{invariant="acked_retained"}
        labels: {severity: warning}
        annotations:
          summary: A stream keeps messages that everyone acknowledged.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} keeps{{ if $value }}
            {{ printf "%.0f" $value }}{{ end }} messages that every consumer is done with.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAckedRetained

      - alert: JetStreamReplicaStuck
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="replica_stuck"}
          or 0 * nats_jetstream_invariant_violation{invariant="replica_stuck"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica is behind and gets no closer.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} has a replica on server
            {{ printf "%q" $labels.server }} that stays{{ if $value }} at least {{ printf "%.0f" $value }}{{ end }}
            behind.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamReplicaStuck

      - alert: JetStreamLeadersDisagree
        expr: nats_jetstream_invariant_violation{invariant="leaders_disagree"} == 1
        labels: {severity: warning}
        annotations:
          summary: Two servers claim to lead the same group.
          description: >-
            {{ if $labels.stream }}Stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }}{{ else }}The meta group of
            {{ printf "%q" $labels.system }}{{ end }}{{ if $labels.consumer }}, consumer
            {{ printf "%q" $labels.consumer }},{{ end }} has two leaders.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamLeadersDisagree

      - alert: JetStreamNoLeader
        expr: nats_jetstream_invariant_violation{invariant="no_leader"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A stream, consumer or the meta group has no leader.
          description: >-
            {{ if $labels.stream }}Stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }}{{ else }}The meta group of
            {{ printf "%q" $labels.system }}{{ end }}{{ if $labels.consumer }}, consumer
            {{ printf "%q" $labels.consumer }},{{ end }} has had no leader for over two minutes and accepts no changes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamNoLeader

      - alert: JetStreamMirrorStalled
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="mirror_stalled"}
          or 0 * nats_jetstream_invariant_violation{invariant="mirror_stalled"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A mirror or source has stopped copying.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} does not copy from its
            origin{{ if $value }}, and is at least {{ printf "%.0f" $value }} messages behind{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMirrorStalled

      - alert: JetStreamMetaPeersMissing
        expr: |-
          nats_jetstream_invariant_violation_size{invariant="meta_peers_missing"}
          or 0 * nats_jetstream_invariant_violation{invariant="meta_peers_missing"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The meta group has lost members.
          description: >-
            The meta group of {{ printf "%q" $labels.system }} counts{{ if $value }} {{ printf "%.0f" $value }}{{ end }}
            more members than are online.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMetaPeersMissing

  # Silence is never health. Exporters that share `job` and `namespace`, whatever their values, are one deployment.
  - name: jetstream-blind-spots
    rules:
      - alert: JetStreamServerDown
        expr: nats_jetstream_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A NATS server does not answer.
          description: >-
            Server {{ printf "%q" $labels.server }} has not answered exporter {{ $labels.instance }} for five minutes.
            Nothing on it is checked.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerDown

      - alert: JetStreamSystemDown
        expr: |-
          count without (server) (nats_jetstream_up{system!=""} == 0) > 1
          unless on (system) nats_jetstream_up == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server of a NATS cluster answers.
          description: >-
            None of the {{ printf "%.0f" $value }} servers of {{ printf "%q" $labels.system }} has answered any exporter
            for five minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamSystemDown

      - alert: JetStreamServersUnwatched
        expr: nats_jetstream_meta_unwatched_members > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The exporter does not read every server.
          description: >-
            The meta group of {{ printf "%q" $labels.system }} has {{ printf "%.0f" $value }} members that exporter
            {{ $labels.instance }} does not read.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServersUnwatched

      - alert: JetStreamStoreNotProbed
        expr: |-
          nats_jetstream_store_probed == 0
          unless on (system, server) nats_jetstream_store_probed == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Nothing probes a JetStream store.
          description: >-
            No exporter or sidecar probes the store of server {{ printf "%q" $labels.server }} in
            {{ printf "%q" $labels.system }}, so a read-only disk would go unseen.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStoreNotProbed

      # An exporter is a target that once had our metrics. The alert itself keeps that memory past the hour.
      - alert: JetStreamExporterDown
        expr: |-
          up == 0 and on (job, instance) (
            last_over_time(jetstream_exporter_ready[1h]) or ALERTS{alertname="JetStreamExporterDown"}
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An exporter cannot be scraped.
          description: >-
            Prometheus cannot scrape exporter {{ $labels.instance }}, so what it watches can fail unseen. Look at the
            error on Prometheus' targets page, and at the exporter's log.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamExporterDown

      # A target that left service discovery has no `up`. One that was replaced keeps the count as it usually is.
      - alert: JetStreamExporterMissing
        expr: |-
          (
            last_over_time(jetstream_exporter_ready[2h])
            unless on (job, instance) (up or jetstream_exporter_ready)
            unless on (job, namespace) (
              count by (job, namespace) (jetstream_exporter_ready)
              >= quantile_over_time(0.75, count by (job, namespace) (jetstream_exporter_ready)[2h:1m])
            )
          )
          or absent_over_time(jetstream_exporter_ready[2h])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An exporter is not among Prometheus' targets.
          description: >-
            {{ if $labels.instance }}Exporter {{ $labels.instance }} is no longer a target, and nothing took its
            place.{{ else }}Prometheus has no metrics from any JetStream exporter.{{ end }} Check that it runs, and that
            service discovery finds it.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamExporterMissing

      - alert: JetStreamShardMissing
        expr: |-
          (jetstream_exporter_shards > 1) - on (job, namespace) group_left ()
          count by (job, namespace) (
            count_values by (job, namespace) ("shard", jetstream_exporter_shard_index and jetstream_exporter_shards > 1)
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some accounts have no exporter.
          description: >-
            The deployment of exporter {{ $labels.instance }} lacks {{ printf "%.0f" $value }} of its shards. Their
            accounts are not checked.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamShardMissing

      - alert: JetStreamExporterStale
        expr: jetstream_exporter_report_age_seconds > 60 or jetstream_exporter_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An exporter has stopped checking.
          description: >-
            Exporter {{ $labels.instance }} has made no report {{ if $value }}for
            {{ humanizeDuration $value }}{{ else }}since it started{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamExporterStale

      - alert: JetStreamDataStale
        expr: |-
          (
            jetstream_exporter_data_age_seconds > 3 * jetstream_exporter_poll_interval_seconds + 60
            or jetstream_exporter_polls_total == 0
          )
          unless on (job, instance) jetstream_exporter_probe_only == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An exporter's reads of a server fail.
          description: >-
            Exporter {{ $labels.instance }} has not read the {{ $labels.read }} of {{ printf "%q" $labels.target }}
            {{ if $value }}for {{ humanizeDuration $value }}{{ else }}since it started{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamDataStale

  - name: jetstream-exporter
    rules:
      - alert: JetStreamPollingPaced
        expr: jetstream_exporter_poll_paced == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The exporter has slowed down to spare a server.
          description: >-
            Exporter {{ $labels.instance }} reads the {{ $labels.read }} of {{ printf "%q" $labels.target }} less often
            than configured, so findings come later.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamPollingPaced

      - alert: JetStreamSeriesCapped
        expr: jetstream_exporter_series_dropped > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The cap on series hides streams or consumers.
          description: >-
            Exporter {{ $labels.instance }} leaves out {{ printf "%.0f" $value }} series. Their objects are still
            checked for loss, but get no backlog or limit alerts.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamSeriesCapped

      - alert: JetStreamConfigReloadFailed
        expr: jetstream_exporter_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The exporter refused its new configuration.
          description: >-
            Exporter {{ $labels.instance }} still runs its old configuration, and will not start with the new one.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamConfigReloadFailed

      - alert: JetStreamLedgerUnwritable
        expr: jetstream_exporter_ledger_unwritable == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The exporter cannot save its state.
          description: >-
            Exporter {{ $labels.instance }} checks from memory. If it restarts, it forgets its findings and what it has
            seen.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamLedgerUnwritable

      - alert: JetStreamLedgerCorrupt
        expr: jetstream_exporter_ledger_corrupt_files > 0
        labels: {severity: warning}
        annotations:
          summary: The exporter could not read its saved state.
          description: >-
            Exporter {{ $labels.instance }} set aside {{ printf "%.0f" $value }} state files. A loss while it was down
            may have gone unseen.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamLedgerCorrupt

  - name: jetstream-servers
    rules:
      - alert: JetStreamServerUnhealthy
        expr: nats_jetstream_server_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A NATS server fails its health check.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} has failed /healthz for ten
            minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerUnhealthy

      - alert: JetStreamServerRestarting
        expr: round(increase(nats_jetstream_server_restarts_total[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: A NATS server keeps restarting.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} restarted
            {{ printf "%.0f" $value }} times in half an hour. Each crash can lose writes that were not synced.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerRestarting

      - alert: JetStreamServerMemoryHigh
        expr: nats_jetstream_server_memory_usage_ratio > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A NATS server is near its memory limit.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} uses
            {{ humanizePercentage $value }} of its GOMEMLIMIT.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerMemoryHigh

      - alert: JetStreamMemoryOvercommitted
        expr: nats_jetstream_server_memory_promised_ratio > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Memory streams may grow past what a server can hold.
          description: >-
            The max_bytes of the memory streams on server {{ printf "%q" $labels.server }} in
            {{ printf "%q" $labels.system }} come to {{ humanizePercentage $value }} of what it can hold.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMemoryOvercommitted

      - alert: JetStreamServerCPUHigh
        expr: nats_jetstream_server_cpu_usage_ratio > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A NATS server is short of CPU.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} uses
            {{ humanizePercentage $value }} of its cores.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerCPUHigh

      - alert: JetStreamDiskNearlyFull
        expr: nats_jetstream_store_usage_ratio > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The disk of a JetStream store is nearly full.
          description: >-
            The file system under the store of server {{ printf "%q" $labels.server }} in
            {{ printf "%q" $labels.system }} is {{ humanizePercentage $value }} full.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamDiskNearlyFull

      - alert: JetStreamServerNearLimit
        expr: |-
          (
            label_replace(nats_jetstream_server_file_store_usage_ratio, "limit", "max_file_store", "", "")
            or label_replace(nats_jetstream_server_memory_store_usage_ratio, "limit", "max_memory_store", "", "")
            or label_replace(nats_jetstream_server_ha_asset_usage_ratio, "limit", "max_ha_assets", "", "")
            or label_replace(nats_jetstream_server_connection_usage_ratio, "limit", "max_connections", "", "")
          ) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A NATS server is near one of its limits.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} uses
            {{ humanizePercentage $value }} of its {{ $labels.limit }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamServerNearLimit

      - alert: JetStreamAccountNearLimit
        expr: |-
          (
            label_replace(nats_jetstream_account_storage_usage_ratio, "limit", "storage", "", "")
            or label_replace(nats_jetstream_account_memory_usage_ratio, "limit", "memory", "", "")
            or label_replace(nats_jetstream_account_stream_usage_ratio, "limit", "streams", "", "")
            or label_replace(nats_jetstream_account_tier_storage_usage_ratio, "limit", "storage", "", "")
            or label_replace(nats_jetstream_account_tier_memory_usage_ratio, "limit", "memory", "", "")
          ) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An account is near one of its JetStream limits.
          description: >-
            Account {{ printf "%q" $labels.account }} in {{ printf "%q" $labels.system }} uses
            {{ humanizePercentage $value }} of its limit on {{ $labels.limit }}{{ with $labels.tier }} in tier
            {{ . }}{{ end }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAccountNearLimit

      # The wait is longer than the window, so one burst does not alert.
      - alert: JetStreamSlowConsumers
        expr: round(increase(nats_jetstream_server_slow_consumers_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Connections keep falling behind a NATS server.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} had {{ printf "%.0f" $value }}
            slow connections in ten minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamSlowConsumers

      - alert: JetStreamAPIBacklog
        expr: nats_jetstream_server_meta_pending_operations > 5000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: JetStream API requests are queueing.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} has {{ printf "%.0f" $value }}
            API requests queued. By default it drops them all at 10000.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAPIBacklog

      # Looking up a consumer before creating it is an error too, so only a majority counts.
      - alert: JetStreamAPIErrors
        expr: |-
          rate(nats_jetstream_server_api_errors_total[10m]) > 1
          and rate(nats_jetstream_server_api_errors_total[10m]) > 0.5 * rate(nats_jetstream_server_api_requests_total[10m])
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Most JetStream API requests fail.
          description: >-
            Server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} answers
            {{ printf "%.0f" $value }} API requests a second with an error.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAPIErrors

      - alert: JetStreamCertificateExpiring
        expr: nats_jetstream_server_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: A NATS server's TLS certificate expires within a week.
          description: >-
            The certificate of server {{ printf "%q" $labels.server }} in {{ printf "%q" $labels.system }} has
            {{ humanizeDuration $value }} left.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamCertificateExpiring

      - alert: JetStreamVersionSkew
        expr: count without (version) (group without (server, server_id, nats_cluster, domain) (nats_jetstream_server_info)) > 1
        for: 60m
        labels: {severity: info}
        annotations:
          summary: The servers of one system run different versions.
          description: >-
            The servers of {{ printf "%q" $labels.system }} have run {{ printf "%.0f" $value }} different versions for
            an hour.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamVersionSkew

  # These read a series for every stream or consumer, so they run once a minute.
  - name: jetstream-streams-and-consumers
    interval: 1m
    rules:
      - alert: JetStreamStreamFull
        expr: nats_jetstream_stream_full == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A full stream refuses publishes.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is at its limit and
            discards new messages.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamFull

      # Only streams that discard new messages have stream_full. Others are meant to sit at their limit.
      - alert: JetStreamStreamNearlyFull
        expr: nats_jetstream_stream_usage_ratio > 0.9 and nats_jetstream_stream_full == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A stream will soon refuse publishes.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is
            {{ humanizePercentage $value }} full, and discards new messages when full.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamNearlyFull

      # The limit is the stream's, else the account's, else the server's default. A stream past that default
      # has an account limit that the source cannot see. A small limit is meant to be reached.
      - alert: JetStreamStreamNearConsumerLimit
        expr: |-
          (
            nats_jetstream_stream_consumer_usage_ratio
            or nats_jetstream_stream_consumers / on (system, account) group_left ()
              max by (system, account) (nats_jetstream_account_max_consumers)
            or nats_jetstream_stream_consumers / on (system) group_left ()
              min by (system) (nats_jetstream_server_default_max_consumers) <= 1
          ) > 0.9 and nats_jetstream_stream_consumers > 50
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A stream will soon refuse new consumers.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} has
            {{ humanizePercentage $value }} of the consumers that it may have.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamStreamNearConsumerLimit

      - alert: JetStreamMemoryStreamUnbounded
        expr: nats_jetstream_stream_memory_unbounded == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A memory stream has no max_bytes.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is kept in memory with
            no limit on its size.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMemoryStreamUnbounded

      # Every source shows who leads, but only some hear of elections. A rolling restart of five servers stays below this.
      - alert: JetStreamLeaderChurn
        expr: |-
          count_over_time((
            count without (server) (
              nats_jetstream_stream_leader_info or nats_jetstream_stream_leader_info offset 1m
              or nats_jetstream_meta_leader_info or nats_jetstream_meta_leader_info offset 1m
            ) > 1
          )[30m:1m]) >= 8
        labels: {severity: warning}
        annotations:
          summary: Leaders keep changing.
          description: >-
            {{ if $labels.stream }}Stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }}{{ else }}The meta group of {{ printf "%q" $labels.system }}{{ end }}
            changed leader in {{ printf "%.0f" $value }} of the last 30 minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamLeaderChurn

      - alert: JetStreamReplicaLagging
        expr: nats_jetstream_replica_lag_entries > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replica is far behind.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} has a replica on server
            {{ printf "%q" $labels.server }} that is {{ printf "%.0f" $value }} Raft entries behind.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamReplicaLagging

      - alert: JetStreamMirrorLagging
        expr: nats_jetstream_origin_lag_messages > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A mirror or source is far behind.
          description: >-
            Stream {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is
            {{ printf "%.0f" $value }} messages behind its origin {{ printf "%q" $labels.origin }}.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMirrorLagging

      - alert: JetStreamBacklogNearLimit
        expr: nats_jetstream_consumer_backlog_limit_ratio > 0.8 unless nats_jetstream_consumer_eviction_accepted
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A consumer's backlog is near its stream's limit.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} has a backlog that uses {{ humanizePercentage $value }} of the stream's
            limit. At 100% messages are dropped or refused.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamBacklogNearLimit

      - alert: JetStreamBacklogGrowing
        expr: |-
          nats_jetstream_consumer_pending_messages > 1000
          and nats_jetstream_consumer_pending_messages > nats_jetstream_consumer_pending_messages offset 10m
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: A consumer's backlog keeps growing.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} has {{ printf "%.0f" $value }} messages pending, and has been falling
            behind for 20 minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamBacklogGrowing

      - alert: JetStreamBacklogUnattended
        expr: nats_jetstream_consumer_unattended_messages > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A consumer has a backlog and no client.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} has {{ printf "%.0f" $value }} messages waiting, and no client has asked
            for them in 20 minutes.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamBacklogUnattended

      # Deliveries beyond the sequences passed are redeliveries. The gauge alone stays up for messages that were given up on.
      - alert: JetStreamRedeliveries
        expr: |-
          nats_jetstream_consumer_redelivered_messages > 0
          and increase(nats_jetstream_consumer_deliveries_total[5m])
            > 1.25 * delta(nats_jetstream_consumer_delivered_stream_sequence[5m]) + 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A consumer redelivers many messages.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} has repeated over a fifth of its deliveries for 15 minutes.
            {{ printf "%.0f" $value }} redelivered messages are unacknowledged.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamRedeliveries

      # The counter appears with its first event, which increase() cannot see. A missed scrape does not make it new.
      - alert: JetStreamMaxDeliveries
        expr: |-
          nats_jetstream_consumer_max_deliveries_total
          unless last_over_time(nats_jetstream_consumer_max_deliveries_total[5m] offset 15m)
          or round(increase(nats_jetstream_consumer_max_deliveries_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A consumer gave up on messages.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} gave up on {{ printf "%.0f" $value }} messages in 15 minutes, after
            max_deliver attempts.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamMaxDeliveries

      - alert: JetStreamAckWindowTooLarge
        expr: nats_jetstream_consumer_ack_window_excess_messages > 0 unless nats_jetstream_consumer_eviction_accepted
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A consumer's max_ack_pending is above its stream's max_msgs.
          description: >-
            Consumer {{ printf "%q" $labels.consumer }} of stream {{ printf "%q" $labels.stream }} in account
            {{ printf "%q" $labels.account }} may have {{ printf "%.0f" $value }} more messages in flight than the
            stream keeps, so they can be dropped before a redelivery.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamAckWindowTooLarge

      - alert: JetStreamThresholdExceeded
        expr: nats_jetstream_threshold_exceeded == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A stream or consumer is past a threshold set for it.
          description: >-
            {{ if $labels.consumer }}Consumer {{ printf "%q" $labels.consumer }} of stream{{ else }}Stream{{ end }}
            {{ printf "%q" $labels.stream }} in account {{ printf "%q" $labels.account }} is past its
            {{ $labels.threshold }} threshold.
          runbook_url: http://{{ $labels.instance }}/runbooks/JetStreamThresholdExceeded
