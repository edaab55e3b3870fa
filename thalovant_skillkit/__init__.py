"""The runtime library that OpenVoiceOS skills are written with."""
