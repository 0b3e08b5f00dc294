apiVersion: v1
kind: Service
metadata: {{- include "leasehold.metadata" (dict "root" . "component" "connect") | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: leasehold
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    leasehold/apps: "true"
  ports:
    - {name: connect, port: 80, targetPort: connect}
