global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: leasehold
    # A service's name resolves to all of its containers, so this follows `--scale`.
    dns_sd_configs:
      - {names: [api, worker, reaper], type: A, port: 9464, refresh_interval: 15s}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: role}
