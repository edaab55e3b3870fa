"""A run as one JSON file, and every table, page and comparison that is made from it."""
