"""`thalovant-conformance mutate`: proof that the tests can fail."""
