name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      # The evaluation data is not in the repository; see CONTRIBUTING.md.
      GRAPHRUN_TEST_DATA: ${{ github.workspace }}/../evaluation-data
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Fetch the evaluation data
        env:
          DATA_URL: ${{ secrets.TEST_DATA_URL }}
        run: |
          mkdir -p "$GRAPHRUN_TEST_DATA"
          curl --fail --silent --show-error --location "${DATA_URL:?set the secret TEST_DATA_URL}" | tar -xz -C "$GRAPHRUN_TEST_DATA"
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          paths: flows
          strict: "true"
          min-coverage: "100"
          base: ${{ github.event.pull_request.base.sha }}
