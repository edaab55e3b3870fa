"""`mutate --source`: bugs planted in a copy of upstream's source, and the tests that notice."""
