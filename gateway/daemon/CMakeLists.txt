target_sources(aj_gateway PRIVATE
    controls.c daemon.c greeter.c publisher.c state_dir.c steering.c supervisor.c)
