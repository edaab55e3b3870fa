"""Runs the suites in supervised, sandboxed workers."""
