# A gateway, its Redis and one Jobe. See docs/guides/install.md.
name: aj-gateway

services:
  gateway:
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    environment:
      AJ_SERVER_URL: ${AJ_SERVER_URL:?set it to the address of the AlgoJudge Server}
      AJ_HTTP_TOKEN: ${AJ_HTTP_TOKEN:?set it to a secret for the dashboard}
      # The gateway's address on `default` alone, so that participants' programs cannot reach it.
      AJ_HTTP_LISTEN: gateway-dashboard:9410
      AJ_RUNNER_NAME: ${AJ_RUNNER_NAME:-}
      AJ_JOBE_SLOTS: ${AJ_JOBE_SLOTS:-}
    volumes:
      - ./config:/etc/aj-gateway:ro
      - state:/var/lib/aj-gateway
    ports:
      - 127.0.0.1:9410:9410
    networks:
      default:
        aliases: [gateway-dashboard]
      ledger: {}
      judges: {}
    depends_on: [redis, jobe]
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Keep it a minute above jobs.stop_grace.
    stop_grace_period: 70s
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, ""]
    volumes:
      - redis:/data
    networks: [ledger]
    restart: unless-stopped

  jobe:
    image: trampgeek/jobeinabox
    networks: [judges]
    init: true
    restart: unless-stopped

# Participants' programs run in Jobe, which has no route to Redis, the dashboard or the Internet.
networks:
  default: {}
  ledger:
    internal: true
  judges:
    internal: true

volumes:
  state:
  redis:
