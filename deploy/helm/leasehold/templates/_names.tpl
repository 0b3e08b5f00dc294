{{/* Short enough for "-worker-" and a pool's name to fit in 63 characters, with KEDA's "keda-hpa-" before it. */}}
{{- define "leasehold.name" -}}
{{- ternary .Release.Name (printf "%s-leasehold" .Release.Name) (contains "leasehold" .Release.Name) | trunc 31 | trimSuffix "-" -}}
{{- end -}}

{{/*
The templates below, and those in the other partials, take a workload:
  root       the chart's context
  role       the subcommand
  component  the role, or worker-POOL
  values     its section of the values
  settings   its own LEASEHOLD_ variables
*/}}

{{- define "leasehold.selector" -}}
app.kubernetes.io/name: leasehold
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end -}}

{{- define "leasehold.metadata" -}}
name: {{ include "leasehold.name" .root }}-{{ .component }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "leasehold.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}
