# A whole installation on one machine. Every published port is on loopback. See docs/deployment.md.
name: leasehold

x-settings: &settings
  LEASEHOLD_DATABASE_URL: postgres://leasehold:${POSTGRES_PASSWORD:?set it in .env}@postgres/leasehold
  LEASEHOLD_AMQP_URL: amqp://leasehold:${RABBITMQ_PASSWORD:?set it in .env}@rabbitmq/%2f
  LEASEHOLD_ENCRYPTION_KEY: ${ENCRYPTION_KEY:-}
  LEASEHOLD_FILES_URL: ${FILES_URL:-}
  LEASEHOLD_METRICS_LISTEN: 0.0.0.0:9464
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-image: &image
  image: leasehold
  pull_policy: never
  # Collects the processes that an MCP server leaves behind.
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *image
  restart: unless-stopped
  # Longer than a channel's timeout, and a webhook's default one.
  stop_grace_period: 40s
  depends_on: &prerequisites
    migrate: {condition: service_completed_successfully}
    # Not its health: the roles work by polling until the broker is up.
    rabbitmq: {condition: service_started}

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    # Each process takes up to 10, so the default of 100 would leave no room beside the eighth worker.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: leasehold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, leasehold]
      interval: 2s
      retries: 30

  rabbitmq:
    image: rabbitmq:4.2
    restart: unless-stopped
    # A node finds its data by its host's name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: leasehold
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?set it in .env}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]

  migrate:
    <<: *image
    # The roles start after this service, and use the image that it built.
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [migrate]
    environment:
      LEASEHOLD_DATABASE_URL: postgres://leasehold:${POSTGRES_PASSWORD:?set it in .env}@postgres/leasehold
    depends_on:
      postgres: {condition: service_healthy}

  # One address for clients and apps: it sends /v1/connect to the workers, and the rest to the API.
  proxy:
    image: nginx:1.28
    restart: unless-stopped
    entrypoint: [nginx]
    user: nginx
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports: ["127.0.0.1:8080:8080"]

  api:
    <<: *role
    command: [api]
    environment:
      <<: *settings
      LEASEHOLD_PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:8080}
      LEASEHOLD_CONNECT_URL: ${CONNECT_URL:-${PUBLIC_URL:-http://127.0.0.1:8080}}
      OTEL_SERVICE_NAME: leasehold-api
    env_file:
      # Other settings, such as LEASEHOLD_RATE_LIMIT and LEASEHOLD_CORS_ORIGIN.
      - {path: api.env, required: false}
      # Slack's token and signing secret. The reaper posts the messages, and the API answers their buttons.
      - &slack {path: slack.env, required: false}
      # The AWS_ variables that go with FILES_URL. Every role needs them.
      - &files {path: files.env, required: false}

  worker:
    <<: *role
    command: [worker]
    environment:
      <<: *settings
      LEASEHOLD_WORKER_LISTEN: 0.0.0.0:8090
      OTEL_SERVICE_NAME: leasehold-worker
    # The secrets of models and tools.
    env_file: [{path: worker.env, required: false}, *files]
    # A write in flight may take its tool's timeout, 30s by default. Keep this 15s above the longest of those.
    stop_grace_period: ${WORKER_GRACE_PERIOD:-45s}
    # So that `down` stops the proxy only after the replies to the workers' writes have come through it.
    depends_on:
      <<: *prerequisites
      proxy: {condition: service_started}

  reaper:
    <<: *role
    command: [reaper]
    environment:
      <<: *settings
      OTEL_SERVICE_NAME: leasehold-reaper
    env_file:
      # The secrets of webhooks and mail, and other settings, such as LEASEHOLD_AUDIT_RETENTION.
      - {path: reaper.env, required: false}
      - *slack
      - *files

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [observability]
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [observability]
    restart: unless-stopped
    environment:
      # Anyone on this machine may look, and there is no administrator with a well-known password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/leasehold.json
    volumes:
      - ./grafana-datasources.yaml:/etc/grafana/provisioning/datasources/leasehold.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/leasehold.yaml:ro
      - ../grafana/dashboard.json:/etc/dashboards/leasehold.json:ro
    ports: ["127.0.0.1:3000:3000"]

  jaeger:
    image: jaegertracing/jaeger:2.5.0
    profiles: [observability]
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  postgres:
  rabbitmq:
  prometheus:
