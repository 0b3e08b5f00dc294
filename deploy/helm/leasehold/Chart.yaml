apiVersion: v2
name: leasehold
description: A runtime for long-running AI-agent jobs that take real actions. Bring your own Postgres and RabbitMQ.
type: application
version: 0.2.0
appVersion: 0.2.0
