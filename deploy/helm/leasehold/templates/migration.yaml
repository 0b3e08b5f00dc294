{{- $migration := dict "root" . "role" "migrate" "component" "migrate" "values" .Values.migration "settings" dict -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "leasehold.metadata" $migration | nindent 2 }}
  annotations:
    # Before any pod is replaced: the old binary runs on the new schema, but not the new one on the old.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: {{ int .Values.migration.deadlineSeconds }}
  template:
    metadata:
      labels: {{- include "leasehold.selector" $migration | nindent 8 }}
      {{- with .Values.migration.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "leasehold.pod" $migration | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "leasehold.container" $migration | nindent 10 }}
