# One of several replicas that are one Runner, with Redis behind Sentinels. Each machine has this
# same file and the same key. See docs/internals/failures.md and docs/reference/redis.md.
server:
  url: https://algojudge.example.edu

runner:
  # Given, since the default is each machine's own name.
  name: lab-pool
  # The first replica makes it. Copy it to the others before they start.
  key_path: /var/lib/aj-gateway/identity.key

# On each machine's own disk.
state_dir: /var/lib/aj-gateway

redis:
  sentinels: [redis-1.example.edu, redis-2.example.edu, redis-3.example.edu]
  master: pool
  password_file: redis.password
  sentinel_password_file: sentinel.password

# The slots hold over all replicas together.
backends:
  - name: jobe-1
    adapter: jobe
    url: http://jobe1.example.edu/jobe/index.php/restapi
    slots: 8
    group: lab

  - name: jobe-2
    adapter: jobe
    url: http://jobe2.example.edu/jobe/index.php/restapi
    slots: 8
    group: lab
