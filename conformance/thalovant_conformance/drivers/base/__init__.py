"""What every driver stands on: buses, traces and processes."""
