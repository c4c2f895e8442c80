# The configuration of aj-gateway. Only server.url and backends are required.
# After a change, `aj-gateway check` lists every mistake.
#
# A relative path is relative to this file. A duration is 250ms, 30s, 10m, 1h or 90d.
# ${NAME} and ${NAME:-default} in a value come from the environment.
# A secret such as api_key can be kept in a file of its own, as api_key_file.

server:
  # The AlgoJudge Server, with or without /api/v1.
  url: http://127.0.0.1:8080
  # How long the Server leaves a job with a gateway that has gone silent.
  #lease: 10m
  # Certificates to trust in place of the system's.
  #ca_file: campus-ca.pem
  # The environment's proxy is not used.
  #proxy: http://proxy.example.edu:3128

# The judges that do the work. The adapters are:
# - jobe, judge0, qingdao, go-judge   which run programs, while the gateway compares and scores
# - domjudge, ejudge, dmoj, uva       which have their own problems and give the verdict
# - command                           for a judge of your own, of either kind
backends:
  - name: jobe-1
    adapter: jobe
    url: http://127.0.0.1:4000/jobe/index.php/restapi
    #api_key_file: jobe.key
    # How many calls it gets at once.
    slots: 2
    # A name shared by like machines. The tests of one job are spread over their free slots.
    #group: lab
    # A backend with a higher number gets only what the lower ones have no room for.
    #priority: 0
    # How many times longer it takes than the limits assume.
    #time_factor: 1
    # Whether it is kept for checkers.
    #checkers_only: false
    # Whether it only gets copies of jobs, for `aj-gateway differences`.
    #shadow: false
    # The default is every official language that it has. Others, such as java, must be listed.
    #languages: [cpp17-gcc, python3, java]

  # A judge of your own: a program that reads one JSON document and writes another.
  #- name: old-grader
  #  adapter: command
  #  kind: grader
  #  command: [./judge, --json]
  #  slots: 2
  #  timeout: 2m
  #  problem_types: [standard-io@1]

# How the gateway appears on the Server.
#runner:
#  # The default is the host name.
#  name: lab-pool
#  # These count at the first registration only.
#  tags: [lab-a]
#  # Whether submissions leave the installation. It must equal the problem's own flag.
#  external: false
#  # The key is made at the first start. The default is identity.key in state_dir.
#  key_path: identity.key

# Holds the key, the package cache and the work folders. One gateway uses it at a time.
#state_dir: aj-gateway-state

# Without a url, the gateway runs a private redis-server in state_dir. For Sentinel, TLS and an
# account of its own, see docs/reference/redis.md.
#redis:
#  url: redis://127.0.0.1:6379/0
#  password_file: redis.password
#  namespace: aj

# Runners that name the same pool on one Redis share their backends; see docs/guides/exams.md.
#pool:
#  name: lab
#  # The lower number gets a freed slot first.
#  priority: 0

# The dashboard, /metrics, /healthz and /readyz. Without this, nothing listens.
#http:
#  listen: 127.0.0.1:9410
#  # A token unlocks the dashboard's buttons, and is required if the address is not loopback.
#  # Without it, `aj-gateway status` prints a link for reading.
#  token_file: http.token

# An incoming webhook of Slack or Mattermost, which is told when something goes wrong or is over.
#notify:
#  url: https://chat.example.edu/hooks/SECRET

#jobs:
#  # How long a job may go without a working backend before it is reported as failed.
#  patience: 5m
#  # How long jobs get to finish when the gateway is stopped.
#  stop_grace: 10s
#  # How many jobs may wait for delivery, or for a backend that is out.
#  max_parked: 1000
#  # How long the history of a finished job is kept.
#  history: 90d
#  # How much of Redis's memory the histories may take. The oldest make room.
#  history_size: 256MiB

#judging:
#  # Whether a source is checked against the official Runner's policy.
#  policy: true
#  # The most times that a lost test is run again to confirm the loss.
#  retries: 3
#  # Whether the tests of one job may run on several slots at once.
#  spread: true
#  # Whether to skip the tests that can no longer change the verdict or the score.
#  stop_early: false
#  # Whether to take output-only problems, and to measure model solutions.
#  # Both are on if an executor runs solutions. An external Runner gets no trials.
#  output_only: true
#  trials: true

#cache:
#  max_size: 10GiB

#log:
#  # debug, info, warning or error
#  level: info
#  # text or json
#  format: text
