{{/* What every pod's spec has, except its containers. */}}
{{- define "leasehold.pod" -}}
{{- $all := .root.Values -}}
automountServiceAccountToken: false
# Kubernetes would turn the names of Services into LEASEHOLD_ variables.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- with $all.serviceAccountName }}
serviceAccountName: {{ . | quote }}
{{- end }}
{{- with $all.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with pick .values "nodeSelector" "tolerations" "affinity" }}
{{ toYaml . }}
{{- end }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- with concat $all.volumes (.values.volumes | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{/* The one container of a pod, except its ports and probes. */}}
{{- define "leasehold.container" -}}
{{- $all := .root.Values -}}
name: {{ .role }}
image: "{{ $all.image.repository }}:{{ $all.image.tag | default .root.Chart.AppVersion }}"
imagePullPolicy: {{ $all.image.pullPolicy }}
args: [{{ .role }}]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{- toYaml .values.resources | nindent 2 }}
env:
  - name: LEASEHOLD_DATABASE_URL
    valueFrom:
      secretKeyRef: {name: {{ $all.database.secretName | quote }}, key: {{ $all.database.secretKey | quote }}}
  {{- if ne .role "migrate" }}
  - {name: LEASEHOLD_DATABASE_CONNECTIONS, value: {{ $all.database.connections | quote }}}
  - {name: LEASEHOLD_METRICS_LISTEN, value: "0.0.0.0:9464"}
  - {name: OTEL_SERVICE_NAME, value: leasehold-{{ .role }}}
  {{- if $all.broker.enabled }}
  - {name: LEASEHOLD_NAMESPACE, value: {{ $all.broker.namespace | quote }}}
  - name: LEASEHOLD_AMQP_URL
    valueFrom:
      secretKeyRef: {name: {{ $all.broker.secretName | quote }}, key: {{ $all.broker.secretKey | quote }}}
  {{- end }}
  {{- if ($all.encryption).enabled }}
  - name: LEASEHOLD_ENCRYPTION_KEY
    valueFrom:
      {{- /* An upgrade with --reuse-values brings no defaults for values that the release before lacked. */}}
      secretKeyRef:
        name: {{ $all.encryption.secretName | default "leasehold" | quote }}
        key: {{ $all.encryption.secretKey | default "encryption-key" | quote }}
  {{- end }}
  {{- with ($all.files).url }}
  - {name: LEASEHOLD_FILES_URL, value: {{ . | quote }}}
  {{- end }}
  {{- end }}
  {{- range $name, $value := .settings }}
  {{- if $value }}
  - {name: {{ $name }}, value: {{ $value | quote }}}
  {{- end }}
  {{- end }}
  {{- with concat $all.env (.values.env | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- $bucket := list }}
{{- if and ($all.files).secretName (ne .role "migrate") }}
{{- $bucket = list (dict "secretRef" (dict "name" $all.files.secretName)) }}
{{- end }}
{{- with concat $bucket $all.envFrom (.values.envFrom | default list) }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- with concat $all.volumeMounts (.values.volumeMounts | default list) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
