name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The reference pictures were drawn by Debian 12's Mesa. `--init` reaps the processes that tests kill.
    container:
      image: python:3.11-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: make test

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Mesa, since the runner has no OpenGL 3.3
        if: runner.os == 'Windows'
        uses: pyvista/setup-headless-display-action@v4
      - run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - run: npm install --no-package-lock --no-audit --no-fund
      - run: replaykit doctor
      - name: Verify the samples, which compiles skirmish's rules once for all the tests
        run: replaykit verify --jobs 1 sample_replays
      - run: python -m pytest --quiet -rs --numprocesses auto --dist worksteal
