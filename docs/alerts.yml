# Alert rules for Prometheus. monitoring.md says where their figures come from.
groups:
  - name: schedplan
    rules:
      - alert: SchedplanJobUnhealthy
        expr: schedplan_healthy == 0
        annotations:
          summary: "{{ $labels.project }}/{{ or $labels.exported_job $labels.job }} needs attention: see schedplan status"
      - alert: SchedplanOtherProblem
        expr: schedplan_other_problems > 0
        for: 15m
      # The figures are old or gone, so the rules above can't be trusted.
      - alert: SchedplanSilent
        expr: time() - schedplan_status_timestamp_seconds > 30 * 60 or absent(schedplan_status_timestamp_seconds)
        for: 5m
