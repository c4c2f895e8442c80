# In place of AlgoJudge's External-Runner: its variables, its defaults and its key file.
# See docs/judges/uva.md.
server:
  url: ${AJ_Server__BaseUrl}
  lease: ${AJ_Lease__RequestSeconds:-1200}s

runner:
  name: ${AJ_Runner__Name:-}
  external: true
  tags: ${AJ_Runner__Tags:-}
  key_path: ${AJ_Runner__KeyPath:-/var/lib/algojudge-external-runner/identity.key}

# It holds the record of what was sent, so it must outlast a restart.
state_dir: ${STATE_DIRECTORY:-/var/lib/algojudge-external-runner}

cache:
  max_size: ${AJ_Cache__MaxBytes:-268435456}B

backends:
  - name: uva
    adapter: ${AJ_External__Judge:-uva}
    problem_types: ${AJ_Runner__ProblemTypes:-}
    url: ${AJ_External__BaseUrl:-}
    api_url: ${AJ_External__ApiBaseUrl:-}
    username: ${AJ_External__Username}
    password: ${AJ_External__Password}
    user_id: ${AJ_External__UserId:-}
    poll_interval: ${AJ_External__PollMinSeconds:-20}s
    slow_poll_interval: ${AJ_External__PollMaxSeconds:-60}s
    slow_poll_after: ${AJ_External__PollEscalateAfterSeconds:-120}s
    submit_interval: ${AJ_External__SubmitMinIntervalSeconds:-1}s
    timeout: ${AJ_External__PendingTimeoutSeconds:-900}s
    slots: ${AJ_External__MaxPending:-100}
