{{- range $name, $own := .Values.pools }}
{{- $values := mergeOverwrite (deepCopy $.Values.worker) $own }}
{{- $queues := $values.queues | default (list $name) }}
{{- $settings := dict "LEASEHOLD_QUEUE" (join "," $queues) "LEASEHOLD_CONCURRENCY" (int $values.concurrency) }}
{{- $_ := set $settings "LEASEHOLD_WORKER_LISTEN" (and $values.apps "0.0.0.0:8090") }}
{{- /* Unless a drain is stated, reads and planners get 25 seconds, and a write gets its tool's timeout. */}}
{{- $drain := max 25 (int $values.writeTimeoutSeconds) }}
{{- if hasKey $values "drainSeconds" }}
{{- $drain = int $values.drainSeconds }}
{{- $_ := set $settings "LEASEHOLD_DRAIN" (printf "%ds" $drain) }}
{{- end }}
{{- $pool := dict "root" $ "role" "worker" "component" (printf "worker-%s" $name) "values" $values "settings" $settings "queues" $queues }}
{{- /* After the drain, a worker hands its tasks back, empties its outbox and sends its last spans. */}}
{{- $_ := set $pool "graceSeconds" (add $drain 15) }}
---
{{ include "leasehold.role" $pool }}
{{- if $values.autoscaling.enabled }}
---
{{ include "leasehold.autoscaling" $pool }}
{{- end }}
{{- end }}
