{{- $settings := dict "LEASEHOLD_RETENTION" .Values.reaper.retention }}
{{- $reaper := dict "root" . "role" "reaper" "component" "reaper" "values" .Values.reaper "settings" $settings "graceSeconds" 30 }}
{{- include "leasehold.role" $reaper }}
