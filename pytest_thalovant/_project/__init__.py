"""What can be known of the skills under test by reading: their files and registrations."""
