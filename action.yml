name: graphrun
description: Validate graphrun flows, run their tests and evaluations, and check changes against the base branch.

inputs:
  paths:
    description: Flow files and folders, one a line.
    default: .
  strict:
    description: Whether a warning fails the check.
    default: "false"
  test:
    description: Whether to run the flows' tests. With none to run, that fails.
    default: "true"
  min-coverage:
    description: The least percentage of nodes and edges that the tests must reach.
    default: ""
  base:
    description: A commit, such as a pull request's base. A change since then that can break stored threads fails the check.
    default: ""
  eval:
    description: Whether to run the flows' evaluations, which ask real models. Their report is added to the job's summary.
    default: "false"
  baseline:
    description: A file from graphrun eval --save. A loss against it that is beyond chance fails the check.
    default: ""
  budget:
    description: What the evaluations may ask, as in calls=500,cost=2.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version: "1.26"
        cache: false
    - name: Build graphrun
      shell: bash
      run: |
        GOBIN="$RUNNER_TEMP/graphrun" go -C "$GITHUB_ACTION_PATH" install ./cmd/graphrun
        echo "$RUNNER_TEMP/graphrun" >>"$GITHUB_PATH"
    - name: Check the flows
      shell: bash
      env:
        FLOW_PATHS: ${{ inputs.paths }}
        STRICT: ${{ inputs.strict }}
        RUN_TESTS: ${{ inputs.test }}
        MIN_COVERAGE: ${{ inputs.min-coverage }}
        BASE: ${{ inputs.base }}
        RUN_EVALS: ${{ inputs.eval }}
        BASELINE: ${{ inputs.baseline }}
        EVAL_BUDGET: ${{ inputs.budget }}
        FORMAT: github
      run: 'SUMMARY="$GITHUB_STEP_SUMMARY" "$GITHUB_ACTION_PATH/scripts/check-flows"'
