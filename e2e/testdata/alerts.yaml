# For "promtool test rules": no alert fires on a healthy service, and each does on its trouble.
rule_files: [../../deploy/helm/alerts.yaml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'ci_bot_database_up{pod="a"}', values: 1x40}
      - {series: 'ci_bot_database_up{pod="b"}', values: 0x40}
      - {series: 'ci_bot_oldest_unanswered_command_seconds{pod="a"}', values: 20x40}
      - {series: 'ci_bot_oldest_run_seconds{pod="a",state="building"}', values: 9000x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="unstored"}', values: 3x40}
      - {series: 'ci_bot_oldest_waiting_work_seconds{pod="a",kind="logs"}', values: 60x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="ignored"}', values: 0+10x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="unsigned"}', values: 0+1x40}
      - {series: 'ci_bot_requests_total{pod="a",service="jenkins",result="ok"}', values: 0+120x40}
      - {series: 'ci_bot_requests_total{pod="a",service="jenkins",result="no_answer"}', values: 0+5x40}
      - {series: 'ci_bot_github_quota_remaining{pod="a",account="token"}', values: 900x40}
      - {series: 'ci_bot_github_quota_limit{pod="a",account="token"}', values: 5000x40}
      - {series: 'ci_bot_config_last_reload_successful{pod="a"}', values: 1x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: troubled
    interval: 1m
    input_series:
      - {series: 'ci_bot_database_up{pod="a"}', values: 0x40}
      - {series: 'ci_bot_oldest_unanswered_command_seconds{pod="a"}', values: 0+60x40}
      - {series: 'ci_bot_oldest_waiting_work_seconds{pod="a",kind="logs"}', values: 0+60x40}
      - {series: 'ci_bot_oldest_run_seconds{pod="a",state="starting"}', values: 900+60x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="unstored"}', values: 0+1x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="ignored"}', values: 0x40}
      - {series: 'ci_bot_deliveries_total{pod="a",result="unsigned"}', values: 0+1x40}
      - {series: 'ci_bot_requests_total{pod="a",service="jenkins",result="ok"}', values: 0+10x40}
      - {series: 'ci_bot_requests_total{pod="a",service="jenkins",result="denied"}', values: 0+60x40}
      - {series: 'ci_bot_github_quota_remaining{pod="a",account="token"}', values: 400x40}
      - {series: 'ci_bot_github_quota_limit{pod="a",account="token"}', values: 5000x40}
      - {series: 'ci_bot_config_last_reload_successful{pod="a"}', values: 0x40}
      - {series: 'ci_bot_oldest_pause_seconds{pod="a"}', values: 14000+60x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CiBotDown"}', value: 1}
          - {labels: '{alertname="CiBotCommandUnanswered"}', value: 1}
          - {labels: '{alertname="CiBotWorkWaiting"}', value: 1}
          - {labels: '{alertname="CiBotDeliveriesRefused"}', value: 1}
          - {labels: '{alertname="CiBotServiceFailing"}', value: 1}
          - {labels: '{alertname="CiBotQuotaLow"}', value: 1}
          - {labels: '{alertname="CiBotConfigRejected"}', value: 1}
          - {labels: '{alertname="CiBotCannotStore"}', value: 1}
          - {labels: '{alertname="CiBotRunStuck"}', value: 1}
          - {labels: '{alertname="CiBotPauseForgotten"}', value: 1}
