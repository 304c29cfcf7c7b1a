# Alert rules for the metrics of coordinatord and agentd. They expect the job to be called baton.
# Every daemon reports the same gauges, so those take the max. Each counts its own events, so counters take the sum.
groups:
  - name: baton
    rules:
      - alert: BatonDaemonDown
        expr: up{job="baton"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: BatonBusDown
        expr: baton_bus_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from the bus"

      - alert: BatonAgentUnserved
        # An agent that was never served has no queue to measure. An external worker need not announce itself, and leaves none waiting.
        expr: max by (team, agent) (baton_workers) == 0 unless max by (team, agent) (baton_queue_waiting) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No worker serves {{ $labels.agent }} of team {{ $labels.team }}"

      - alert: BatonQueueGrowing
        expr: max by (team, agent) (baton_queue_waiting) > 10 and max by (team, agent) (delta(baton_queue_waiting[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Work for {{ $labels.agent }} of team {{ $labels.team }} comes faster than it is taken"

      - alert: BatonRunsFailing
        expr: |
          sum by (team) (increase(baton_runs_ended_total{status="failed"}[30m])) >= 3
          and sum by (team) (increase(baton_runs_ended_total{status="failed"}[30m])) > 0.2 * sum by (team) (increase(baton_runs_ended_total[30m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the runs of team {{ $labels.team }} fail: baton status --status failed"

      - alert: BatonModelFailing
        expr: |
          sum by (team, agent) (rate(baton_model_calls_total{outcome="error"}[10m]))
          > 0.5 * sum by (team, agent) (rate(baton_model_calls_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most model calls of {{ $labels.agent }} of team {{ $labels.team }} fail"

      - alert: BatonRunsParked
        # In an outage no call counts as failed, but each run parks again within two minutes.
        expr: sum by (team) (increase(baton_events_total{type="turn.paused"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Runs of team {{ $labels.team }} keep waiting for a provider or a budget: baton status --status waiting"

      - alert: BatonWorkersDisagree
        expr: max by (team) (baton_team_versions) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The workers of team {{ $labels.team }} have different team files: baton agents"

      - alert: BatonBudgetNearlySpent
        expr: max by (team) (baton_budget_spent / baton_budget_limit) >= 0.8 < 1
        labels: {severity: warning}
        annotations:
          summary: "Team {{ $labels.team }} has spent {{ $value | humanizePercentage }} of its max_cost_per_day"

      - alert: BatonBudgetSpent
        expr: max by (team) (baton_budget_spent / baton_budget_limit) >= 1
        labels: {severity: critical}
        annotations:
          summary: "The runs of team {{ $labels.team }} wait until midnight UTC, or until max_cost_per_day is raised"
