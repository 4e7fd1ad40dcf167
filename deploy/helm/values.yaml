# The first four values are required.

jenkins:
  # Jenkins's root, with any context path.
  url: ""
  # Where people reach Jenkins, for links, if that is another address.
  publicURL: ""
  # The id of the user whose API token is in the Secret.
  user: ""

# The name of a Secret in the release's namespace, with these keys:
#   CI_BOT_WEBHOOK_SECRET
#   CI_BOT_JENKINS_TOKEN
#   CI_BOT_GITHUB_TOKEN, or CI_BOT_GITHUB_APP_KEY with github.appID
#   CI_BOT_GITHUB_CLIENT_SECRET, with github.clientID
#   CI_BOT_DATABASE, a postgres:// URL, with database: postgres
existingSecret: ""

# The text of a jobs.yaml: --set-file config=jobs.yaml. A change restarts nothing.
config: ""

image:
  # No image is published. Push the one that a release holds, and name it here.
  repository: ci-bot
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

github:
  # The API's root. Default: GitHub's. For Enterprise Server it ends in /api/v3.
  url: ""
  # Act as this GitHub App, in place of a token.
  appID: 0
  # Have people sign in to the dashboard with this GitHub App or OAuth app. Needs publicURL.
  clientID: ""

# Private certificate authorities, in PEM: --set-file ca.jenkins=ca.pem.
ca:
  github: ""
  jenkins: ""
  # With this, the server must use TLS, and its certificate must name the URL's host.
  postgres: ""

# Where people reach the dashboard.
publicURL: ""

# Serve /metrics on the port metrics (8082), and not beside the dashboard. github.clientID implies this.
separateMetricsPort: false

# sqlite: a file on the volume below. postgres: the URL in the Secret.
database: sqlite
# More than one needs database: postgres.
replicas: 1

# SQLite's volume. It is kept when the release is removed.
persistence:
  size: 5Gi
  # Default: the cluster's. Choose block storage, as SQLite is not safe on NFS.
  storageClass: ""
  # A claim of your own, in place of the chart's.
  existingClaim: ""

# Routes POST /webhook, and nothing else unless dashboard is set.
ingress:
  enabled: false
  host: ""
  className: ""
  # The name of a Secret with the host's certificate.
  tlsSecret: ""
  # Route the dashboard too. Needs github.clientID, and publicURL: https://HOST.
  dashboard: false
  annotations: {}

# Leaves the webhook port open, and limits who reaches the dashboard and /metrics.
networkPolicy:
  enabled: false
  # NetworkPolicy peers. Default: the Pods of this namespace. An empty list admits nobody.
  webFrom:
    - podSelector: {}
  # The same for the port metrics, if there is one.
  metricsFrom:
    - podSelector: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  # The labels that your Prometheus selects by.
  labels: {}

# The rules of alerts.yaml. Needs the Prometheus Operator.
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 1Gi

# More variables, as in a container's env: CI_BOT_RETENTION, HTTPS_PROXY.
extraEnv: []

# Set these to null where the cluster assigns ids, as OpenShift does.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
