"""The commands that run the suites and compare runs: their options, output and exit codes."""
