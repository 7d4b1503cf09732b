name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: junit-waveforms-and-reports
          path: |
            build/junit
            build/sim
            build/regress*
            build/formal

  regress:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: >-
          make regress
          ARGS="--seed ${{ github.run_number }} --cycles 400000000 --shard ${{ matrix.shard }}/4"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: build/regress

  merge:
    needs: regress
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: make setup && .venv/bin/sparring merge shards/*
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: regression-report
          path: build/regress
