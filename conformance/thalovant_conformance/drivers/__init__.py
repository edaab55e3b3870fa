"""Start and provoke real OVOS components, and record what they do."""
