{{/* A role's Deployment and its disruption budget. Besides a workload's keys, it takes graceSeconds. */}}
{{- define "leasehold.role" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "leasehold.metadata" . | nindent 2 }}
spec:
  {{- /* Under autoscaling, a stated count would be put back by every upgrade. */}}
  {{- if not (.values.autoscaling).enabled }}
  replicas: {{ .values.replicas }}
  {{- end }}
  # A pod that answers its probe and then exits, as on a schema that is too old, must not replace a sound one.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "leasehold.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "leasehold.selector" . | nindent 8 }}
        {{- if .values.apps }}
        leasehold/apps: "true"
        {{- end }}
      {{- with .values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "leasehold.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ .graceSeconds }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "leasehold.selector" . | nindent 14 }}
      containers:
        - {{- include "leasehold.container" . | nindent 10 }}
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if eq .role "api" }}
            - {name: http, containerPort: 8080}
            {{- else if .values.apps }}
            - {name: connect, containerPort: 8090}
            {{- end }}
          # This asks nothing of the database or the broker: a restart mends neither, and would cost leases.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- if eq .role "api" }}
            httpGet: {path: /readyz, port: http}
            {{- else if .values.apps }}
            httpGet: {path: /healthz, port: connect}
            {{- else }}
            httpGet: {path: /healthz, port: metrics}
            {{- end }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq .role "api" }}
          # Requests keep coming until every proxy has heard that the pod is going.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "leasehold.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "leasehold.selector" . | nindent 6 }}
{{- end -}}
