"""What observes a test: errors, coverage and the spec rules."""
