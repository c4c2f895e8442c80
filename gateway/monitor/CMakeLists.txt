target_sources(aj_gateway PRIVATE findings.c first_tags.c meter.c monitor.c notices.c webhook.c)
