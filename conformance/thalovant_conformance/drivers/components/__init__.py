"""A driver for each service, plugin or library that is judged."""
