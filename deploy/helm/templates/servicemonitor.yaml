{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "ci-bot.selector" . | nindent 6 }}
  endpoints:
    - port: {{ include "ci-bot.metricsPort" . }}
      path: /metrics
{{- end }}
