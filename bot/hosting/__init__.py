"""Running the bot as a service: configuration, process lifecycle, periodic tasks and health checks."""
