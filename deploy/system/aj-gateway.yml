# The configuration of the aj-gateway service. Fill in the two addresses, and then:
#
#   sudo -u aj-gateway aj-gateway doctor
#   sudo systemctl enable --now aj-gateway
#
# The manual, in share/doc/aj-gateway/docs, has every key in configuration.md.

server:
  # The AlgoJudge Server, such as https://judge.example.edu
  url:

backends:
  - name: jobe-1
    adapter: jobe
    # Such as http://jobe1.example.edu/jobe/index.php/restapi
    url:
    # How many calls it gets at once: at most its cores.
    slots: 2

# Holds the key, the package cache and the private Redis. The service can write nowhere else.
state_dir: /var/lib/aj-gateway

# The dashboard, /metrics, /healthz and /readyz. `aj-gateway status` prints the dashboard's link.
#http:
#  listen: 127.0.0.1:9410
