"""What runs inside the judged environments. It imports OVOS, and nothing of this project."""
