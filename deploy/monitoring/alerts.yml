# Prometheus alert rules for aj-gateway. "critical" means that participants are affected.
groups:
  - name: aj-gateway
    rules:
      - alert: AjGatewayDown
        expr: up{job="aj-gateway"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The gateway {{ $labels.instance }} cannot be scraped"
          description: "Unless a replica runs, nothing is judged. Look at its log."

      # A counter's increase would miss a failure before the first scrape, or just before a restart.
      - alert: AjJobFailed
        expr: time() - max_over_time(aj_gateway_last_failure_timestamp_seconds[15m]) < 900
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has reported a job as not judged"
          description: "`aj-gateway failures --since 1h` lists what needs a rejudge, and why."

      - alert: AjNoBackend
        expr: >-
          sum by (job, instance) (aj_gateway_backend_state{state=~"up|suspect"}
          * ignoring (state) group_left () (1 - aj_gateway_backend_drained)) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No backend of {{ $labels.instance }} can take work"
          description: "Submissions wait on the Server. `aj-gateway backends` has the errors."

      - alert: AjNoSession
        expr: aj_gateway_session_state{state="ready"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no session with the Server"
          description: "`aj-gateway status` says whether it is unreachable or must approve the key."

      - alert: AjRedisAway
        expr: aj_gateway_redis_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost Redis"
          description: "It finishes the jobs that it holds, and claims no more."

      - alert: AjNoVerdicts
        expr: aj_gateway_findings{level="error",kind=~"stall|blocked|machine"} > 0
        labels: {severity: critical}
        annotations:
          summary: "Jobs get no verdict at {{ $labels.instance }} ({{ $labels.kind }})"
          description: "`aj-gateway status` says why, and what to do."

      # The kinds that are left out have rules of their own, or are part of every start and stop.
      - alert: AjFinding
        expr: >-
          aj_gateway_findings{level="warning",kind!~"server|down|paused|checking|stopping"} > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found something wrong ({{ $labels.kind }})"
          description: "`aj-gateway status` says what, and what to do."

      - alert: AjBackendDown
        expr: >-
          (aj_gateway_backend_state{state="down"}
          unless ignoring (state) aj_gateway_backend_drained == 1) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The backend {{ $labels.backend }} is down"
          description: "`aj-gateway backends` has its last error. Draining it ends this alert."

      - alert: AjBackendSick
        expr: (aj_gateway_backend_sick unless aj_gateway_backend_drained == 1) == 1
        labels: {severity: warning}
        annotations:
          summary: "The backend {{ $labels.backend }} answers, but is slow or spoils runs"
          description: "`aj-gateway backends` has the reason. `aj-gateway enable` accepts a new speed."

      - alert: AjBackendFailing
        expr: increase(aj_gateway_backend_failures_total[10m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "The backend {{ $labels.backend }} keeps failing attempts"
          description: "Its jobs are tried again, which costs time. Consider draining it."

      - alert: AjJobStuck
        expr: aj_gateway_oldest_job_age_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has held a job for {{ $value | humanizeDuration }}"
          description: "`aj-gateway jobs` lists the oldest first."

      - alert: AjSlowVerdicts
        expr: histogram_quantile(0.95, rate(aj_gateway_time_to_verdict_seconds_bucket[5m])) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "One verdict in twenty takes over {{ $value | humanizeDuration }}"
          description: "Look for a slow backend, or for a problem with long tests."

      - alert: AjPaused
        expr: aj_gateway_paused == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been paused for half an hour"
          description: "A pause outlives restarts. `aj-gateway resume` ends it."

      - alert: AjLoopStalled
        expr: aj_gateway_loop_stall_seconds > 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} stood still for {{ $value | humanizeDuration }}"
          description: "Its machine is short of CPU or memory, or its disk is slow."
