apiVersion: v1
kind: Service
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "ci-bot.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 8080
      targetPort: webhook
    - name: web
      port: 8081
      targetPort: web
    {{- if eq (include "ci-bot.metricsPort" .) "metrics" }}
    - name: metrics
      port: 8082
      targetPort: metrics
    {{- end }}
