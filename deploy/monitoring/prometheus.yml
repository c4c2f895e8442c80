# Scrapes one gateway. The rule AjGatewayDown depends on the job's name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: aj-gateway
    static_configs:
      - targets: ["127.0.0.1:9410"]
    # For a gateway that does not listen on loopback:
    #authorization:
    #  credentials_file: /etc/prometheus/aj-gateway.token
