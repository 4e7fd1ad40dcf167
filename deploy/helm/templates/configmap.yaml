apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
data:
  {{- /* Quoting keeps every byte, as a block would not. "<" is escaped, since Helm deletes "<no value>". */}}
  jobs.yaml: {{ .Values.config | quote | replace "<" `\u003c` }}
  {{- range $service, $text := .Values.ca }}
  {{- if $text }}
  {{ $service }}-ca.pem: {{ quote $text }}
  {{- end }}
  {{- end }}
