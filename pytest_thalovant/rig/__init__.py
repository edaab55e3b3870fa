"""An OVOS core in this process, shared by the fixtures and the conformance drivers."""
