"""One package of tests per specification."""
