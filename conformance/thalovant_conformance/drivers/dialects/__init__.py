"""How stacks of other vintages say the same thing."""
