"""What the testing helpers and the pytest rig share."""
