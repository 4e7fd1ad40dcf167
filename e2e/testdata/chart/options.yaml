image: {repository: registry.example.org/ci-bot, tag: 1.2.3, pullSecrets: [pull]}
publicURL: https://dashboard.example.org/$(x)
jenkins: {publicURL: https://sso.example.org/jenkins}
persistence: {existingClaim: mine}
ingress:
  enabled: true
  host: ci-bot.example.org
  className: public
  tlsSecret: certificate
  annotations: {example.org/body-size: 25m}
networkPolicy: {enabled: true}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
extraEnv: [{name: CI_BOT_RETENTION, value: 30d}]
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
podAnnotations: {team: ci}
nodeSelector: {pool: ci}
tolerations: [{key: ci, operator: Exists}]
