{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ci-bot.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: webhook
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with .Values.networkPolicy.webFrom }}
    - ports:
        - port: web
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- if and (eq (include "ci-bot.metricsPort" .) "metrics") .Values.networkPolicy.metricsFrom }}
    - ports:
        - port: metrics
      from:
        {{- toYaml .Values.networkPolicy.metricsFrom | nindent 8 }}
    {{- end }}
{{- end }}
