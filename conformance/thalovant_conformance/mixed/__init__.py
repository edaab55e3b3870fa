"""A skill of one stack on the core of another, over a real ovos-messagebus."""
