# For "promtool test rules": a Pod that cannot write is not ready, so no delivery reaches it.
rule_files: [../../deploy/helm/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'ci_bot_database_up{pod="a"}', values: 1+0x40}
      - {series: 'ci_bot_database_writable{pod="a"}', values: 1+0x15 0+0x24}
      - {series: 'ci_bot_deliveries_total{pod="a", result="unstored"}', values: 0+0x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 15m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CiBotCannotStore"}', value: 1}
