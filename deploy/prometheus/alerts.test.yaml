# For `promtool test rules`. Each alert is seen silent, and then firing. Samples are a minute apart.
rule_files: [alerts.yaml]

tests:
  - name: only a process of ours that stays down
    interval: 1m
    input_series:
      - {series: 'up{job="leasehold", instance="a"}', values: 0x10}
      - {series: 'up{job="leasehold", instance="b"}', values: 1x10}
      - {series: 'up{job="other", instance="c"}', values: 0x10}
    alert_rule_test:
      - {alertname: LeaseholdProcessDown, eval_time: 4m}
      - alertname: LeaseholdProcessDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: leasehold, instance: a}
            exp_annotations:
              summary: a does not answer.
              runbook: First look

  - name: one working reaper is enough, and a stalled one is not
    interval: 1m
    input_series:
      - {series: 'leasehold_reaper_sweeps_total{instance="a"}', values: 0+60x10 600x10}
      - {series: 'leasehold_reaper_sweeps_total{instance="b"}', values: 5x20}
    alert_rule_test:
      - {alertname: LeaseholdNoSweeps, eval_time: 9m}
      - alertname: LeaseholdNoSweeps
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No reaper is sweeping, or none reaches the database. No timer fires and no lost lease is recovered.
              runbook: The database is down

  - name: no reaper at all
    interval: 1m
    input_series:
      - {series: 'leasehold_reaper_sweeps_total', values: 0+60x10 stale}
    alert_rule_test:
      - {alertname: LeaseholdNoSweeps, eval_time: 9m}
      - alertname: LeaseholdNoSweeps
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No reaper is sweeping, or none reaches the database. No timer fires and no lost lease is recovered.
              runbook: The database is down

  - name: a count of zero or none, but not a served or an empty queue
    interval: 1m
    input_series:
      - {series: 'leasehold_tasks_runnable{queue="none"}', values: 3x10}
      - {series: 'leasehold_tasks_runnable{queue="zero"}', values: 3x10}
      - {series: 'leasehold_workers{queue="zero"}', values: 0x10}
      - {series: 'leasehold_tasks_runnable{queue="served"}', values: 3x10}
      - {series: 'leasehold_workers{queue="served"}', values: 1x10}
      - {series: 'leasehold_tasks_runnable{queue="empty"}', values: 0x10}
    alert_rule_test:
      - {alertname: LeaseholdQueueHasNoWorker, eval_time: 4m}
      - alertname: LeaseholdQueueHasNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, queue: none}
            exp_annotations:
              summary: Tasks wait on the queue none, which no worker serves.
              runbook: Tasks stay queued
          - exp_labels: {severity: critical, queue: zero}
            exp_annotations:
              summary: Tasks wait on the queue zero, which no worker serves.
              runbook: Tasks stay queued

  - name: two reapers' ages are not added up
    interval: 1m
    input_series:
      - {series: 'leasehold_backlog_age_seconds{queue="slow"}', values: 0+60x20}
      - {series: 'leasehold_backlog_age_seconds{queue="fine", instance="a"}', values: 200x20}
      - {series: 'leasehold_backlog_age_seconds{queue="fine", instance="b"}', values: 200x20}
    alert_rule_test:
      - {alertname: LeaseholdBacklogIsOld, eval_time: 15m}
      - alertname: LeaseholdBacklogIsOld
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, queue: slow}
            exp_annotations:
              summary: A task on the queue slow has waited over five minutes for a worker.
              runbook: Tasks stay queued

  - name: a new loss, not an old one
    interval: 1m
    input_series:
      - {series: 'leasehold_leases_lost_total', values: 4x15 5x5}
    alert_rule_test:
      - {alertname: LeaseholdLeasesLost, eval_time: 15m}
      - alertname: LeaseholdLeasesLost
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A worker died, froze or lost the database while it held tasks.
              runbook: A task is stuck in running

  - name: server errors count, but not the client's, and probes do not hide them
    interval: 1m
    input_series:
      - {series: 'leasehold_http_requests_total{status="202"}', values: 0+100x30}
      - {series: 'leasehold_http_requests_total{status="200", route="GET /readyz"}', values: 0+5000x30}
      - {series: 'leasehold_http_requests_total{status="404"}', values: 0+50x30}
      - {series: 'leasehold_http_requests_total{status="503"}', values: 0+1x15 50+50x15}
    alert_rule_test:
      - {alertname: LeaseholdApiErrors, eval_time: 15m}
      - alertname: LeaseholdApiErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 5% of the API's answers are server errors.
              runbook: The database is down

  - name: the slow tail
    interval: 1m
    input_series:
      - {series: 'leasehold_checkpoint_duration_seconds_bucket{le="0.1"}', values: 0+100x15 1590+90x20}
      - {series: 'leasehold_checkpoint_duration_seconds_bucket{le="5"}', values: 0+100x36}
      - {series: 'leasehold_checkpoint_duration_seconds_bucket{le="+Inf"}', values: 0+100x36}
    alert_rule_test:
      - {alertname: LeaseholdCheckpointsAreSlow, eval_time: 15m}
      - alertname: LeaseholdCheckpointsAreSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: One checkpoint in a hundred takes over a second.
              runbook: The database is slow

  - name: a transaction that stays open
    interval: 1m
    input_series:
      - {series: 'leasehold_oldest_snapshot_age_seconds', values: 0+60x30}
    alert_rule_test:
      - {alertname: LeaseholdOldSnapshot, eval_time: 20m}
      - alertname: LeaseholdOldSnapshot
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A transaction has kept Postgres from vacuuming for over 15 minutes.
              runbook: The database is slow

  - name: one process is enough
    interval: 1m
    input_series:
      - {series: 'leasehold_broker_connected{instance="a"}', values: 1x20}
      - {series: 'leasehold_broker_connected{instance="b"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: LeaseholdBrokerDisconnected, eval_time: 10m}
      - alertname: LeaseholdBrokerDisconnected
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Some processes cannot use RabbitMQ. Work goes on by polling.
              runbook: The broker is down

  - name: a row that stays
    interval: 1m
    input_series:
      - {series: 'leasehold_outbox_lag_seconds', values: 2x10 61+60x10}
    alert_rule_test:
      - {alertname: LeaseholdOutboxLags, eval_time: 10m}
      - alertname: LeaseholdOutboxLags
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An outbox row has waited over a minute to go out.
              runbook: The broker is down

  - name: the first message
    interval: 1m
    input_series:
      - {series: 'leasehold_broker_dead_letters', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: LeaseholdBrokerDeadLetters, eval_time: 5m}
      - alertname: LeaseholdBrokerDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: RabbitMQ holds messages that no worker could take.
              runbook: The broker has dead letters

  - name: a receiver that takes nothing, not one that fails now and then
    interval: 1m
    input_series:
      - {series: 'leasehold_webhook_deliveries_total{webhook="down", outcome="failed"}', values: 0+1x20}
      - {series: 'leasehold_webhook_deliveries_total{webhook="flaky", outcome="failed"}', values: 0+1x20}
      - {series: 'leasehold_webhook_deliveries_total{webhook="flaky", outcome="delivered"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: LeaseholdWebhookFailing, eval_time: 9m}
      - alertname: LeaseholdWebhookFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, webhook: down}
            exp_annotations:
              summary: Every delivery to the webhook down fails.
              runbook: A webhook fails

  - name: only that kind
    interval: 1m
    input_series:
      - {series: 'leasehold_review_age_seconds{kind="unknown_outcome"}', values: 0+60x20}
      - {series: 'leasehold_review_age_seconds{kind="approval"}', values: 5000x20}
    alert_rule_test:
      - {alertname: LeaseholdUnknownOutcome, eval_time: 14m}
      - alertname: LeaseholdUnknownOutcome
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A write may or may not have happened, and has waited over 15 minutes for a person.
              runbook: A write's outcome is unknown

  - name: not the reviews that are part of normal work
    interval: 1m
    input_series:
      - {series: 'leasehold_reviews_open{kind="dead_letter"}', values: 2x20}
      - {series: 'leasehold_reviews_open{kind="compensation"}', values: 0x20}
      - {series: 'leasehold_reviews_open{kind="approval"}', values: 9x20}
    alert_rule_test:
      - {alertname: LeaseholdDeadLetters, eval_time: 14m}
      - alertname: LeaseholdDeadLetters
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: dead_letter}
            exp_annotations:
              summary: Retries have run out, and dead_letter reviews are open.
              runbook: Dead letters and old reviews

  - name: not the kinds that have an alert of their own
    interval: 1m
    input_series:
      - {series: 'leasehold_review_age_seconds{kind="approval"}', values: 42900+60x10}
      - {series: 'leasehold_review_age_seconds{kind="dead_letter"}', values: 90000x10}
    alert_rule_test:
      - {alertname: LeaseholdReviewIsOld, eval_time: 4m}
      - alertname: LeaseholdReviewIsOld
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, kind: approval}
            exp_annotations:
              summary: A review of the kind approval has been open for over 12 hours.
              runbook: Dead letters and old reviews

  - name: a large share of enough tasks
    interval: 1m
    input_series:
      - {series: 'leasehold_tasks_finished_total{agent="broken", status="failed"}', values: 0+1x30}
      - {series: 'leasehold_tasks_finished_total{agent="busy", status="failed"}', values: 0+1x30}
      - {series: 'leasehold_tasks_finished_total{agent="busy", status="succeeded"}', values: 0+100x30}
      - {series: 'leasehold_tasks_finished_total{agent="rare", status="failed"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: LeaseholdTasksFailing, eval_time: 2m}
      - alertname: LeaseholdTasksFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, agent: broken}
            exp_annotations:
              summary: Over a fifth of the tasks of broken fail.
              runbook: First look

  - name: a jump or a costly newcomer, not steady or small spending
    interval: 1m
    input_series:
      - {series: 'leasehold_cost_total{agent="jumps"}', values: 0+1x1500 1510+10x60}
      - {series: 'leasehold_cost_total{agent="new"}', values: _x1510 0+1x50}
      - {series: 'leasehold_cost_total{agent="steady"}', values: 0+5x1560}
      - {series: 'leasehold_cost_total{agent="small"}', values: 0x1500 0+0.1x60}
    alert_rule_test:
      - {alertname: LeaseholdCostSpike, eval_time: 25h}
      - alertname: LeaseholdCostSpike
        eval_time: 26h
        exp_alerts:
          - exp_labels: {severity: warning, agent: jumps}
            exp_annotations:
              summary: In the last hour, jumps cost over three times its hourly mean of the day before.
              runbook: Cost spikes
          - exp_labels: {severity: warning, agent: new}
            exp_annotations:
              summary: In the last hour, new cost over three times its hourly mean of the day before.
              runbook: Cost spikes

  - name: one alert for a destination that stays down, and none for one that came back
    interval: 1m
    input_series:
      - {series: 'leasehold_destination_down{kind="model", destination="main", instance="a"}', values: 1x10}
      - {series: 'leasehold_destination_down{kind="model", destination="main", instance="b"}', values: 1x10}
      - {series: 'leasehold_destination_down{kind="model", destination="brief", instance="a"}', values: 1x2 stale}
    alert_rule_test:
      - {alertname: LeaseholdDestinationDown, eval_time: 4m}
      - alertname: LeaseholdDestinationDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, kind: model, destination: main}
            exp_annotations:
              summary: The model main is down, and the tasks that need it wait.
              runbook: A destination is down
