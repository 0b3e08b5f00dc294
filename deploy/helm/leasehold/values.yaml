image:
  # Required. Build deploy/Dockerfile and push it to a registry of yours.
  repository: ""
  # The chart's appVersion, unless stated.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The chart makes no Secret, and no value here holds one. These name Secrets that exist before it is installed.
database:
  secretName: leasehold
  secretKey: database-url
  # The most that one pod opens.
  connections: 10
broker:
  # false: work is found by polling.
  enabled: true
  secretName: leasehold
  secretKey: amqp-url
  # Goes before every RabbitMQ name.
  namespace: leasehold
encryption:
  # Once on, it cannot be turned off. Read docs/privacy.md before you turn it on for a fleet that is running.
  enabled: false
  secretName: leasehold
  secretKey: encryption-key
files:
  # Such as s3://bucket/prefix. Empty: files are kept in Postgres.
  url: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and any of AWS_REGION and AWS_ENDPOINT. Leave it empty if
  # the pods get their credentials in another way.
  secretName: ""

# For every pod, the migration's too: OTEL_* settings, or a private CA. Each role adds its own to these four lists.
env: []
envFrom: []
volumes: []
volumeMounts: []
# An existing account. Its token is not mounted, as Leasehold does not call Kubernetes.
serviceAccountName: ""

# Each of the four sections below also takes env, envFrom, volumes, volumeMounts, podAnnotations, nodeSelector,
# tolerations and affinity.
# Give the secrets of models and tools to `worker`, those of webhooks and mail to `reaper`, and Slack's to both `reaper`
# and `api`.

migration:
  # It waits for the database, so without a limit a wrong address would never fail.
  deadlineSeconds: 600
  resources:
    requests: {cpu: 50m, memory: 64Mi}

api:
  replicas: 2
  # Where browsers reach the console, such as https://leasehold.example.com. Links to reviews, as in Slack and mail,
  # start with it, and lead nowhere without it. So do gateways' URLs, and those that tools call back.
  publicUrl: ""
  # Where apps are told to connect, if you route /v1/connect yourself. Empty: publicUrl with the Ingress below, and
  # otherwise the Service <name>-connect, which only apps inside the cluster reach.
  connectUrl: ""
  # The origins of chat pages that may call the API from a browser, such as https://shop.example.com.
  corsOrigins: []
  # Requests a second that one pod takes from one key.
  rateLimit: 5000
  # Connections that one pod keeps. One key's requests and streams may take half of them.
  maxConnections: 10000
  # How long a client may take to send a request's headers, to send its body, or to take any of a reply.
  clientTimeout: 30s
  service: {type: ClusterIP, port: 80}
  resources:
    requests: {cpu: 250m, memory: 256Mi}

ingress:
  # For the host of api.publicUrl. It sends /v1/connect to the workers, and the rest to the API.
  enabled: false
  className: ""
  # The API holds an MCP call for its gateway's `wait`, which is 45 seconds by default and at most five minutes. Let
  # your controller wait longer than that, as with nginx.ingress.kubernetes.io/proxy-read-timeout: "360".
  annotations:
    # A file may have 256 MiB, and ingress-nginx would refuse a body over 1 MiB. Tell any other controller the same.
    nginx.ingress.kubernetes.io/proxy-body-size: 256m
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
  # An existing Secret with the host's certificate.
  tlsSecretName: ""

reaper:
  replicas: 2
  # How long an ended task is kept, such as 30d, unless its agent says otherwise. Empty: for ever.
  retention: ""
  # How long the audit trail is kept, such as 365d. Empty: for ever.
  auditRetention: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}

# What every pool of workers has, unless the pool says otherwise.
worker:
  # Not used under autoscaling.
  replicas: 2
  concurrency: 256
  # The longest `timeout` among the tools that write. A worker that is stopping waits for each write in flight, and the
  # pod's grace period is this plus 15 seconds.
  writeTimeoutSeconds: 30
  # If you state it, every request gets this long after SIGTERM, and the grace period follows from it instead. A write
  # that takes longer has an unknown outcome.
  # drainSeconds: 25
  resources:
    requests: {cpu: 500m, memory: 512Mi}
  autoscaling:
    # Needs KEDA, and a Prometheus that scrapes the reapers.
    enabled: false
    prometheusUrl: ""
    # Label matchers that pick this installation's series. Empty: namespace="<the release's>".
    selector: ""
    minReplicas: 1
    maxReplicas: 10
    # The share of the workers' slots that runnable and running tasks should fill.
    targetPercent: 75

# One Deployment each. A pool serves the queue of its own name, or its `queues`, and takes any key of `worker`.
# With `apps`, it also takes apps' connections and runs their tasks, and autoscaling leaves it at least one pod.
pools:
  default: {apps: true}

podMonitor:
  # Needs the Prometheus Operator.
  enabled: false
  labels: {}
