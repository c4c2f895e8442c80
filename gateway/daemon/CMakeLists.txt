target_sources(aj_gateway PRIVATE
    controls.c daemon.c heartbeat.c publisher.c state_dir.c supervisor.c)
