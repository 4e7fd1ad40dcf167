# Prometheus alert rules. docs/monitoring.md says what to do for each.
groups:
  - name: ci-bot
    rules:
      - alert: CiBotDown
        expr: absent(ci_bot_database_up == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No ci-bot is running with its database"}

      - alert: CiBotCannotStore
        # A Pod that cannot write is not ready, and so gets no deliveries to count.
        expr: >-
          sum without (instance, pod, result) (increase(ci_bot_deliveries_total{result="unstored"}[10m])) > 0
          or min without (instance, pod) (ci_bot_database_writable and ci_bot_database_up == 1) == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "The database takes no writes"}

      - alert: CiBotRunStuck
        expr: max without (instance, pod) (ci_bot_oldest_run_seconds{state="starting"}) > 900
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A run has been trying to start its build for over 15 minutes"}

      - alert: CiBotCommandUnanswered
        expr: max without (instance, pod) (ci_bot_oldest_unanswered_command_seconds) > 900
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A command has had no reply for over 15 minutes"}

      - alert: CiBotWorkWaiting
        expr: max without (instance, pod) (ci_bot_oldest_waiting_work_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Work of the kind {{ $labels.kind }} waits over 5 minutes for a worker"}

      - alert: CiBotDeliveriesRefused
        expr: >-
          sum without (instance, pod, result) (rate(ci_bot_deliveries_total{result!~"stored|ignored"}[15m]))
          / sum without (instance, pod, result) (rate(ci_bot_deliveries_total[15m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Most webhook deliveries are refused"}

      - alert: CiBotServiceFailing
        expr: >-
          sum without (instance, pod, result) (rate(ci_bot_requests_total{result=~"denied|server_error|no_answer"}[10m]))
          / sum without (instance, pod, result) (rate(ci_bot_requests_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a quarter of the requests to {{ $labels.service }} fail"}

      - alert: CiBotQuotaLow
        expr: min without (instance, pod) (ci_bot_github_quota_remaining / ci_bot_github_quota_limit) < 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Under a tenth of GitHub's quota is left for {{ $labels.account }}"}

      - alert: CiBotPauseForgotten
        expr: max without (instance, pod) (ci_bot_oldest_pause_seconds) > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Builds have been paused for over 4 hours"}

      - alert: CiBotConfigRejected
        expr: min without (instance, pod) (ci_bot_config_last_reload_successful) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The config has faults, so an older one is in use"}
