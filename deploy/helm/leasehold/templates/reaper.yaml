{{- $settings := dict "LEASEHOLD_RETENTION" .Values.reaper.retention "LEASEHOLD_AUDIT_RETENTION" .Values.reaper.auditRetention }}
{{- $reaper := dict "root" . "role" "reaper" "component" "reaper" "values" .Values.reaper "settings" $settings "graceSeconds" 40 }}
{{- include "leasehold.role" $reaper }}
