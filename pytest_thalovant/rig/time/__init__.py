"""Time under a test's control."""
