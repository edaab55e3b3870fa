"""Judges a running stack by its bus alone: `run --bus`."""

#: The variable in which the runner tells its test process of the stack, as JSON.
SETTING = "THALOVANT_CONFORMANCE_LIVE"
