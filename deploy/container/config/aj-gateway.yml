# The gateway's configuration in a container. The host names are those of compose.yml.
server:
  url: ${AJ_SERVER_URL}

runner:
  # The default, the host name, would change with every new container.
  name: ${AJ_RUNNER_NAME:-aj-gateway}

state_dir: /var/lib/aj-gateway

redis:
  url: ${AJ_REDIS_URL:-redis://redis}

# The image's health check asks the address in this variable too.
http:
  listen: ${AJ_HTTP_LISTEN:-0.0.0.0:9410}
  token: ${AJ_HTTP_TOKEN}

backends:
  - name: jobe
    adapter: jobe
    url: ${AJ_JOBE_URL:-http://jobe/jobe/index.php/restapi}
    slots: ${AJ_JOBE_SLOTS:-2}
