{{- range $name, $own := .Values.pools }}
{{- $values := mergeOverwrite (deepCopy $.Values.worker) $own }}
{{- $queues := $values.queues | default (list $name) }}
{{- $drain := int $values.drainSeconds }}
{{- $settings := dict "LEASEHOLD_QUEUE" (join "," $queues) "LEASEHOLD_CONCURRENCY" (int $values.concurrency) "LEASEHOLD_DRAIN" (printf "%ds" $drain) }}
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
