{{/* Scales a pool of workers. Besides a workload's keys, it takes queues. */}}
{{- define "leasehold.autoscaling" -}}
{{- $scaling := .values.autoscaling -}}
{{- $installation := $scaling.selector | default (printf "namespace=%q" .root.Release.Namespace) -}}
{{- $queues := printf "%s,queue=~%q" $installation (join "|" .queues | replace "." "[.]") -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "leasehold.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "leasehold.name" .root }}-{{ .component }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs worker.autoscaling.prometheusUrl" $scaling.prometheusUrl | quote }}
        # Running tasks count, or busy workers would be scaled away. Every reaper reports the same figures.
        # The last line makes an idle queue 0 while a reaper reports. With none, there is no answer, and no scaling.
        query: |
          sum(max by (queue) (leasehold_tasks_runnable{ {{- $queues -}} }) + max by (queue) (leasehold_tasks_running{ {{- $queues -}} }))
          or 0 * max(leasehold_outbox_rows{ {{- $installation -}} })
        ignoreNullValues: "false"
        threshold: {{ div (mul .values.concurrency $scaling.targetPercent) 100 | max 1 | quote }}
{{- end -}}
