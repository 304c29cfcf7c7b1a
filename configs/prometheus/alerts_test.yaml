# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="baton", instance="a"}', values: 0x10}
      - {series: 'up{job="baton", instance="b"}', values: 1x10}
      - {series: 'baton_bus_up{instance="b"}', values: 0x10}
      - {series: 'baton_bus_up{instance="c"}', values: 1x10}
    alert_rule_test:
      - alertname: BatonDaemonDown
        eval_time: 1m
      - alertname: BatonDaemonDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: baton, instance: a}
            exp_annotations: {summary: "a does not answer"}
      - alertname: BatonBusDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: "b gets no answer from the bus"}

  - interval: 1m
    input_series:
      - {series: 'baton_workers{team="t", agent="left"}', values: 0x60}
      - {series: 'baton_queue_waiting{team="t", agent="left"}', values: 2x60}
      - {series: 'baton_workers{team="t", agent="external"}', values: 0x60}
      - {series: 'baton_queue_waiting{team="t", agent="external"}', values: 0x60}
      - {series: 'baton_workers{team="t", agent="slow"}', values: 1x60}
      - {series: 'baton_queue_waiting{team="t", agent="slow"}', values: 20+1x60}
      - {series: 'baton_queue_waiting{team="t", agent="draining"}', values: 200-1x60}
    alert_rule_test:
      - alertname: BatonAgentUnserved
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, team: t, agent: left}
            exp_annotations: {summary: "No worker serves left of team t"}
      - alertname: BatonQueueGrowing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, team: t, agent: slow}
            exp_annotations: {summary: "Work for slow of team t comes faster than it is taken"}

  - interval: 1m
    input_series:
      - {series: 'baton_runs_ended_total{team="bad", status="failed"}', values: 0+1x40}
      - {series: 'baton_runs_ended_total{team="bad", status="completed"}', values: 0+2x40}
      - {series: 'baton_runs_ended_total{team="good", status="failed"}', values: 0+1x40}
      - {series: 'baton_runs_ended_total{team="good", status="completed"}', values: 0+20x40}
      - {series: 'baton_model_calls_total{team="bad", agent="a", outcome="error"}', values: 0+3x40}
      - {series: 'baton_model_calls_total{team="bad", agent="a", outcome="ok"}', values: 0+1x40}
      - {series: 'baton_model_calls_total{team="good", agent="a", outcome="error"}', values: 0+1x40}
      - {series: 'baton_model_calls_total{team="good", agent="a", outcome="ok"}', values: 0+3x40}
    alert_rule_test:
      - alertname: BatonRunsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, team: bad}
            exp_annotations: {summary: "Over a fifth of the runs of team bad fail: baton status --status failed"}
      - alertname: BatonModelFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, team: bad, agent: a}
            exp_annotations: {summary: "Most model calls of a of team bad fail"}

  - interval: 1m
    input_series:
      - {series: 'baton_events_total{team="down", type="turn.paused"}', values: 0+1x20}
      - {series: 'baton_events_total{team="back", type="turn.paused"}', values: 0+9x3 27x16}
    alert_rule_test:
      - alertname: BatonRunsParked
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, team: down}
            exp_annotations: {summary: "Runs of team down keep waiting for a provider or a budget: baton status --status waiting"}

  - interval: 1m
    input_series:
      - {series: 'baton_team_versions{team="split"}', values: 2x20}
      - {series: 'baton_team_versions{team="rolled"}', values: 2x5 1x14}
    alert_rule_test:
      - alertname: BatonWorkersDisagree
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, team: split}
            exp_annotations: {summary: "The workers of team split have different team files: baton agents"}

  - interval: 1m
    input_series:
      - {series: 'baton_budget_limit{team="t"}', values: 10x12}
      - {series: 'baton_budget_spent{team="t"}', values: 0+1x12}
    alert_rule_test:
      - alertname: BatonBudgetNearlySpent
        eval_time: 7m
      - alertname: BatonBudgetNearlySpent
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, team: t}
            exp_annotations: {summary: "Team t has spent 90% of its max_cost_per_day"}
      - alertname: BatonBudgetSpent
        eval_time: 9m
      - alertname: BatonBudgetNearlySpent
        eval_time: 10m
      - alertname: BatonBudgetSpent
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, team: t}
            exp_annotations: {summary: "The runs of team t wait until midnight UTC, or until max_cost_per_day is raised"}
