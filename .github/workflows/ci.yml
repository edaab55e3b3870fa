name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  THALOVANT_REQUIRE_TOOLS: "1"

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", envs: tests }
          - { python: "3.11", envs: "lint,tests" }
          - { python: "3.12", envs: tests }
          - { python: "3.13", envs: tests }
          - { python: "3.11", envs: "workshop8,published-skills" }
          - { python: "3.11", envs: "plugin-release,plugin-august-tip,plugin-stable,plugin-ovoscope185" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/system-packages
      - run: python scripts/run.py ${{ matrix.envs }}

  stack:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stack: [alpha, alpha-hivemind, august-tip, release, testing, stable, mixed]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/system-packages
      - run: python scripts/run.py ${{ matrix.stack }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run-${{ matrix.stack }}
          path: reports/${{ matrix.stack }}.json

  report:
    needs: stack
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          path: reports
          merge-multiple: true
      - run: python scripts/run.py report -- --check
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: matrix
          path: reports/matrix.html
