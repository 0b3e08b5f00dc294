{{- $settings := dict "LEASEHOLD_LISTEN" "0.0.0.0:8080" "LEASEHOLD_PUBLIC_URL" .Values.api.publicUrl }}
{{- $_ := set $settings "LEASEHOLD_RATE_LIMIT" (int .Values.api.rateLimit) }}
{{- $_ := set $settings "LEASEHOLD_MAX_CONNECTIONS" (int .Values.api.maxConnections) }}
{{- $_ := set $settings "LEASEHOLD_CLIENT_TIMEOUT" .Values.api.clientTimeout }}
{{- $_ := set $settings "LEASEHOLD_CORS_ORIGIN" (join "," .Values.api.corsOrigins) }}
{{- /* Without the Ingress, nothing is known to route the public path, so apps are sent to the Service. */}}
{{- $inside := printf "ws://%s-connect.%s.svc" (include "leasehold.name" .) .Release.Namespace }}
{{- $connectUrl := .Values.api.connectUrl | default (and (.Values.ingress).enabled .Values.api.publicUrl) | default $inside }}
{{- $_ := set $settings "LEASEHOLD_CONNECT_URL" $connectUrl }}
{{- $api := dict "root" . "role" "api" "component" "api" "values" .Values.api "settings" $settings "graceSeconds" 30 }}
{{- include "leasehold.role" $api }}
---
apiVersion: v1
kind: Service
metadata: {{- include "leasehold.metadata" $api | nindent 2 }}
spec:
  type: {{ .Values.api.service.type }}
  selector: {{- include "leasehold.selector" $api | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.api.service.port }}, targetPort: http}
