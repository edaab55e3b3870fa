"""A pytest plugin for talking to OpenVoiceOS skills."""
