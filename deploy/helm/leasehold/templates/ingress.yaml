{{- if (.Values.ingress).enabled -}}
{{- $host := (required "the Ingress needs api.publicUrl" .Values.api.publicUrl | urlParse).hostname -}}
{{- $name := include "leasehold.name" . -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "leasehold.metadata" (dict "root" . "component" "public") | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - {hosts: [{{ $host | quote }}], secretName: {{ . | quote }}}
  {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          - path: /v1/connect
            pathType: Exact
            backend:
              service: {name: {{ $name }}-connect, port: {name: connect}}
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}-api, port: {name: http}}
{{- end }}
