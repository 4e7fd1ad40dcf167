{{/* What the schema cannot say, or not clearly. Each line is a fault; none shows a value, which may be secret. */}}
{{- define "ci-bot.valueFaults" -}}
{{- $v := .Values }}
{{- if not $v.jenkins.url }}
jenkins.url is required: Jenkins's root, such as https://ci.example.org
{{- end }}
{{- if not $v.jenkins.user }}
jenkins.user is required: the id of the user whose API token ci-bot has
{{- end }}
{{- if not $v.existingSecret }}
existingSecret is required: the name of a Secret with the keys {{ include "ci-bot.secretKeys" . | replace " " ", " }}
{{- end }}
{{- if not (contains "repository" ($v.config | default "")) }}
config must be the text of a jobs.yaml: use --set-file config=jobs.yaml
{{- end }}
{{- range $name, $url := dict "jenkins.url" $v.jenkins.url "jenkins.publicURL" $v.jenkins.publicURL "github.url" $v.github.url "publicURL" $v.publicURL }}
{{- if and $url (not (regexMatch `^https?://[^/@\s]+(/\S*)?$` $url)) }}
{{ $name }} must be an http:// or https:// URL, with no user or password
{{- end }}
{{- end }}
{{- range $service, $text := $v.ca }}
{{- if and $text (or (not (contains "BEGIN CERTIFICATE" $text)) (contains "PRIVATE KEY" $text)) }}
ca.{{ $service }} must be certificates in PEM, with no private key: use --set-file ca.{{ $service }}=ca.pem
{{- end }}
{{- end }}
{{- if and (gt (int $v.replicas) 1) (eq $v.database "sqlite") }}
SQLite serves one replica: for {{ $v.replicas }}, put a postgres:// URL in the Secret as CI_BOT_DATABASE, and set database=postgres
{{- end }}
{{- if and $v.ingress.enabled (not $v.ingress.host) }}
ingress.host is required with ingress.enabled: the name that GitHub sends webhooks to
{{- end }}
{{- if and $v.github.clientID (not $v.publicURL) }}
publicURL is required with github.clientID: GitHub sends people back to it
{{- end }}
{{- if and $v.ingress.enabled $v.ingress.dashboard }}
{{- if not $v.github.clientID }}
ingress.dashboard needs github.clientID, or the dashboard would be open to everyone
{{- else if ne (trimSuffix "/" ($v.publicURL | default "")) (printf "https://%s" $v.ingress.host) }}
with ingress.dashboard, publicURL must be https:// followed by ingress.host
{{- end }}
{{- end }}
{{- $settings := include "ci-bot.settings" . | fromYaml }}
{{- range $v.extraEnv }}
{{- if or (get $settings .name) (has .name (include "ci-bot.secretKeys" $ | splitList " ")) }}
extraEnv may not set {{ .name }}, which the chart sets
{{- else if and (eq .name "CI_BOT_DRY_RUN") (gt (int $v.replicas) 1) }}
a dry run keeps a database of its own, so CI_BOT_DRY_RUN needs replicas=1
{{- end }}
{{- end }}
{{- end -}}

{{/* Faults that only the cluster shows. Under "helm template", lookup finds nothing. */}}
{{- define "ci-bot.clusterFaults" -}}
{{- $v := .Values }}
{{- with lookup "v1" "Secret" .Release.Namespace $v.existingSecret }}
{{- $data := .data | default dict }}
{{- range include "ci-bot.secretKeys" $ | splitList " " }}
{{- $value := get $data . | b64dec }}
{{- if not $value }}
the Secret {{ $v.existingSecret }} lacks the key {{ . }}
{{- else if and (eq . "CI_BOT_DATABASE") (not (regexMatch `^postgres(ql)?://\S*$` $value)) }}
CI_BOT_DATABASE in the Secret {{ $v.existingSecret }} must be a postgres:// URL, with no space or line end
{{- else if and (eq . "CI_BOT_DATABASE") $v.ca.postgres (regexMatch `[?&]sslmode=(disable|allow|prefer)(&|$)` $value) }}
the sslmode in CI_BOT_DATABASE checks no certificate, so ca.postgres would have no effect: take it out of the URL
{{- end }}
{{- end }}
{{- end }}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "ci-bot.name" .) }}
{{- $running := dig "metadata" "annotations" "ci-bot/database" $v.database . }}
{{- if and (ne $running $v.database) (dig "status" "replicas" 0 .) }}
Pods still run on {{ $running }}, and Pods on two databases would start each build twice: first upgrade with database={{ $running }} and replicas=0
{{- end }}
{{- end }}
{{- end -}}

{{- define "ci-bot.check" -}}
{{- with or (include "ci-bot.valueFaults" .) (include "ci-bot.clusterFaults" .) }}
{{- fail . }}
{{- end }}
{{- end -}}
