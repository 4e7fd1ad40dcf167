{{- if gt (int .Values.replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # No Pod is ready while the database is down, which must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ci-bot.selector" . | nindent 6 }}
{{- end }}
