# Alerts for one installation, scraped as job="leasehold". `runbook` names a heading of docs/runbook.md.
# Every reaper reports the same gauges, hence `max`. A counter is raised by whichever process commits, hence `sum`.
groups:
  - name: leasehold-fleet
    rules:
      - alert: LeaseholdProcessDown
        expr: up{job="leasehold"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: First look

      - alert: LeaseholdNoSweeps
        expr: (sum(rate(leasehold_reaper_sweeps_total[2m])) or vector(0)) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No reaper is sweeping, or none reaches the database. No timer fires and no lost lease is recovered.
          runbook: The database is down

      - alert: LeaseholdQueueHasNoWorker
        expr: max by (queue) (leasehold_tasks_runnable) > 0 unless max by (queue) (leasehold_workers) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Tasks wait on the queue {{ $labels.queue }}, which no worker serves.
          runbook: Tasks stay queued

      - alert: LeaseholdBacklogIsOld
        expr: max by (queue) (leasehold_backlog_age_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A task on the queue {{ $labels.queue }} has waited over five minutes for a worker.
          runbook: Tasks stay queued

      - alert: LeaseholdLeasesLost
        expr: sum(increase(leasehold_leases_lost_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker died, froze or lost the database while it held tasks.
          runbook: A task is stuck in running

      - alert: LeaseholdApiErrors
        # Probes are left out, since they outnumber the requests of a quiet installation.
        expr: >-
          sum(rate(leasehold_http_requests_total{route!~"GET /(healthz|readyz)", status=~"5.."}[5m]))
          / sum(rate(leasehold_http_requests_total{route!~"GET /(healthz|readyz)"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of the API's answers are server errors.
          runbook: The database is down

  - name: leasehold-services
    rules:
      - alert: LeaseholdCheckpointsAreSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(leasehold_checkpoint_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One checkpoint in a hundred takes over a second.
          runbook: The database is slow

      - alert: LeaseholdOldSnapshot
        expr: max(leasehold_oldest_snapshot_age_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A transaction has kept Postgres from vacuuming for over 15 minutes.
          runbook: The database is slow

      - alert: LeaseholdBrokerDisconnected
        expr: count(leasehold_broker_connected == 0) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some processes cannot use RabbitMQ. Work goes on by polling.
          runbook: The broker is down

      - alert: LeaseholdOutboxLags
        expr: max(leasehold_outbox_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An outbox row has waited over a minute to go out.
          runbook: The broker is down

      - alert: LeaseholdBrokerDeadLetters
        expr: max(leasehold_broker_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: RabbitMQ holds messages that no worker could take.
          runbook: The broker has dead letters

      - alert: LeaseholdDestinationDown
        # Well within the hour for which tasks retry by default.
        expr: max by (kind, destination) (leasehold_destination_down) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.destination }} is down, and the tasks that need it wait.
          runbook: A destination is down

      - alert: LeaseholdWebhookFailing
        expr: >-
          sum by (webhook) (increase(leasehold_webhook_deliveries_total{outcome="failed"}[15m])) > 0
          unless sum by (webhook) (increase(leasehold_webhook_deliveries_total{outcome="delivered"}[15m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Every delivery to the webhook {{ $labels.webhook }} fails.
          runbook: A webhook fails

  - name: leasehold-agents
    rules:
      - alert: LeaseholdUnknownOutcome
        expr: max(leasehold_review_age_seconds{kind="unknown_outcome"}) > 900
        labels: {severity: critical}
        annotations:
          summary: A write may or may not have happened, and has waited over 15 minutes for a person.
          runbook: A write's outcome is unknown

      - alert: LeaseholdDeadLetters
        expr: max by (kind) (leasehold_reviews_open{kind=~"dead_letter|compensation"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Retries have run out, and {{ $labels.kind }} reviews are open.
          runbook: Dead letters and old reviews

      - alert: LeaseholdReviewIsOld
        # Half of an approval's default life, so that it can still be decided.
        expr: max by (kind) (leasehold_review_age_seconds{kind!~"unknown_outcome|dead_letter|compensation"}) > 12 * 3600
        labels: {severity: warning}
        annotations:
          summary: A review of the kind {{ $labels.kind }} has been open for over 12 hours.
          runbook: Dead letters and old reviews

      - alert: LeaseholdTasksFailing
        expr: >-
          sum by (agent) (increase(leasehold_tasks_finished_total{status="failed"}[30m])) >= 5
          and sum by (agent) (increase(leasehold_tasks_finished_total{status="failed"}[30m]))
          / sum by (agent) (increase(leasehold_tasks_finished_total[30m])) > 0.2
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the tasks of {{ $labels.agent }} fail.
          runbook: First look

      - alert: LeaseholdCostSpike
        # 10 is in the currency of your prices. An agent with no history is judged by that floor alone.
        expr: >-
          sum by (agent) (increase(leasehold_cost_total[1h])) > 10
          unless sum by (agent) (increase(leasehold_cost_total[1h]))
          <= 3 * sum by (agent) (increase(leasehold_cost_total[1d] offset 1h)) / 24
        labels: {severity: warning}
        annotations:
          summary: In the last hour, {{ $labels.agent }} cost over three times its hourly mean of the day before.
          runbook: Cost spikes
