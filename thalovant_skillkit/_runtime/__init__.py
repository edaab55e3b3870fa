"""What the public modules share on a device."""
