apiVersion: 1
providers:
  - {name: Leasehold, type: file, options: {path: /etc/dashboards}}
