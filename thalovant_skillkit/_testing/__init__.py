"""What `testing_ovos` is made of."""
