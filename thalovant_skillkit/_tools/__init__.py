"""Finding, packaging and scaffolding skills: for development, never on a device."""
