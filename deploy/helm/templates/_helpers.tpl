{{/*
The name of every object. A release's name has at most 53 characters, so this
fits in 63. A Service's name has no dots, and starts with a letter.
*/}}
{{- define "ci-bot.name" -}}
{{- $release := .Release.Name | replace "." "-" -}}
{{- if regexMatch "^[0-9]" $release -}}
ci-bot-{{ $release }}
{{- else if contains "ci-bot" $release -}}
{{ $release }}
{{- else -}}
{{ $release }}-ci-bot
{{- end -}}
{{- end -}}

{{- define "ci-bot.selector" -}}
app.kubernetes.io/name: ci-bot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "ci-bot.labels" -}}
{{ include "ci-bot.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* It ends with the labels, so that a template can add to them. */}}
{{- define "ci-bot.metadata" -}}
name: {{ include "ci-bot.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "ci-bot.labels" . | nindent 2 }}
{{- end -}}

{{/* The keys that the Secret must have, between spaces. Each is the variable of that name. */}}
{{- define "ci-bot.secretKeys" -}}
CI_BOT_WEBHOOK_SECRET CI_BOT_JENKINS_TOKEN
{{- if .Values.github.appID }} CI_BOT_GITHUB_APP_KEY{{ else }} CI_BOT_GITHUB_TOKEN{{ end }}
{{- if .Values.github.clientID }} CI_BOT_GITHUB_CLIENT_SECRET{{ end }}
{{- if eq .Values.database "postgres" }} CI_BOT_DATABASE{{ end }}
{{- end -}}

{{/* The name of the port that has /metrics. A dashboard with sign-in does not serve them. */}}
{{- define "ci-bot.metricsPort" -}}
{{ if or .Values.separateMetricsPort .Values.github.clientID }}metrics{{ else }}web{{ end }}
{{- end -}}

{{/*
The variables that are not secret; an empty one is left out. They are not flags,
so that "ci-bot doctor" and "ci-bot audit" find them under kubectl exec.

TMPDIR is not /tmp, so that with PostgreSQL no usual path is writable: a Pod
that is given a SQLite path fails, in place of keeping a database of its own.
*/}}
{{- define "ci-bot.settings" -}}
CI_BOT_CONFIG: /etc/ci-bot
CI_BOT_LISTEN: ":8080"
CI_BOT_WEB_LISTEN: ":8081"
CI_BOT_JENKINS_URL: {{ .Values.jenkins.url | quote }}
CI_BOT_JENKINS_USER: {{ .Values.jenkins.user | quote }}
CI_BOT_GITHUB_URL: {{ .Values.github.url | quote }}
CI_BOT_PUBLIC_URL: {{ .Values.publicURL | quote }}
TMPDIR: /var/cache/ci-bot-scratch
{{- with .Values.jenkins.publicURL }}
CI_BOT_JENKINS_PUBLIC_URL: {{ . | quote }}
{{- end }}
{{- with .Values.github.clientID }}
CI_BOT_GITHUB_CLIENT_ID: {{ . | quote }}
{{- end }}
{{- if eq (include "ci-bot.metricsPort" .) "metrics" }}
CI_BOT_METRICS_LISTEN: ":8082"
{{- end }}
{{- with .Values.github.appID }}
CI_BOT_GITHUB_APP_ID: {{ int64 . | quote }}
{{- end }}
{{- if eq .Values.database "sqlite" }}
CI_BOT_DATABASE: /var/lib/ci-bot/ci-bot.db
{{- end }}
{{- if .Values.ca.github }}
CI_BOT_GITHUB_CA_FILE: /etc/ci-bot/github-ca.pem
{{- end }}
{{- if .Values.ca.jenkins }}
CI_BOT_JENKINS_CA_FILE: /etc/ci-bot/jenkins-ca.pem
{{- end }}
{{- if .Values.ca.postgres }}
PGSSLROOTCERT: /etc/ci-bot/postgres-ca.pem
{{- /* The default mode checks no certificate. An sslmode in the URL, or in extraEnv, comes before this one. */}}
{{- $mode := "verify-full" }}
{{- range .Values.extraEnv }}
{{- if eq .name "PGSSLMODE" }}{{ $mode = "" }}{{ end }}
{{- end }}
PGSSLMODE: {{ quote $mode }}
{{- end }}
{{- end -}}
