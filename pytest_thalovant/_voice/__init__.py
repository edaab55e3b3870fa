"""The `voice` fixture: rooms, turns, and stand-ins for the other services of a device."""
