{{/* Scales a pool of workers. Besides a workload's keys, it takes queues. */}}
{{- define "leasehold.autoscaling" -}}
{{- $scaling := .values.autoscaling -}}
{{- $installation := $scaling.selector | default (printf "namespace=%q" .root.Release.Namespace) -}}
{{- $own := join "|" .queues | replace "." "[.]" -}}
{{- $runnable := printf "%s,queue=~%q" $installation $own -}}
{{- /* An app's tasks fill slots while they run. Those that are queued wait for the app's slots, which no worker adds to. */ -}}
{{- $running := printf "%s,queue=~%q" $installation (print $own (and .values.apps "|app:.+" | default "")) -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "leasehold.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "leasehold.name" .root }}-{{ .component }}
  {{- /* With no worker, no app could connect, and so none of its tasks would ever ask for one. */}}
  minReplicaCount: {{ max $scaling.minReplicas (and .values.apps 1 | default 0) }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs worker.autoscaling.prometheusUrl" $scaling.prometheusUrl | quote }}
        # Running tasks count, or busy workers would be scaled away. Every reaper reports the same figures.
        # The last line makes an idle queue 0 while a reaper reports. With none, there is no answer, and no scaling.
        query: |
          sum(max by (queue) (leasehold_tasks_running{ {{- $running -}} }))
          + (sum(max by (queue) (leasehold_tasks_runnable{ {{- $runnable -}} })) or vector(0))
          or 0 * max(leasehold_outbox_rows{ {{- $installation -}} })
        ignoreNullValues: "false"
        threshold: {{ div (mul .values.concurrency $scaling.targetPercent) 100 | max 1 | quote }}
{{- end -}}
