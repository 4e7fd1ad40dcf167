{{- include "ci-bot.check" . }}
{{- $name := include "ci-bot.name" . }}
{{- $settings := include "ci-bot.settings" . | fromYaml }}
{{- $sqlite := eq .Values.database "sqlite" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ci-bot.metadata" . | nindent 2 }}
  annotations:
    ci-bot/database: {{ .Values.database }}
spec:
  replicas: {{ int .Values.replicas }}
  strategy:
    {{- if $sqlite }}
    # The old Pod must let go of the volume, and of the database's lock.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- end }}
  selector:
    matchLabels:
      {{- include "ci-bot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ci-bot.labels" . | nindent 8 }}
      {{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
      {{- /* Certificates are read at start, so a change needs new Pods. The config does not. */}}
      {{- if values .Values.ca | compact }}
      {{- $_ := set $annotations "ci-bot/ca" (toJson .Values.ca | sha256sum) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service named ci-bot-... would inject CI_BOT_* variables, which are settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroupChangePolicy: OnRootMismatch
        {{- range $key, $id := .Values.podSecurityContext }}
        {{- if $id }}
        {{ $key }}: {{ int64 $id }}
        {{- end }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: ci-bot
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            {{- range $variable, $value := $settings }}
            {{- if $value }}
            - name: {{ $variable }}
              {{- /* Kubernetes expands $(NAME), and reads $$ as $. */}}
              value: {{ $value | replace "$" "$$" | quote }}
            {{- end }}
            {{- end }}
            {{- range include "ci-bot.secretKeys" . | splitList " " }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ quote $.Values.existingSecret }}
                  key: {{ . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: webhook
              containerPort: 8080
            - name: web
              containerPort: 8081
            {{- if $settings.CI_BOT_METRICS_LISTEN }}
            - name: metrics
              containerPort: 8082
            {{- end }}
          # A replica waits for up to ten minutes while another migrates the database.
          startupProbe:
            httpGet: {path: /healthz, port: webhook}
            periodSeconds: 2
            failureThreshold: 330
          livenessProbe:
            httpGet: {path: /healthz, port: webhook}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: webhook}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if not $sqlite }}
          # GitHub sends a webhook once, so keep listening until the Service has dropped this Pod.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The whole folder: a file mounted by subPath is never updated.
            - name: config
              mountPath: {{ $settings.CI_BOT_CONFIG }}
              readOnly: true
            - name: scratch
              mountPath: {{ $settings.TMPDIR }}
            {{- if $sqlite }}
            - name: data
              mountPath: {{ dir $settings.CI_BOT_DATABASE }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        - name: scratch
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default $name | quote }}
        {{- end }}
      {{- if not $sqlite }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ci-bot.selector" . | nindent 14 }}
      {{- end }}
      {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
