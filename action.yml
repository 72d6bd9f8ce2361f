name: idemspec
description: Check that an HTTP API honours its idempotency keys, and fail the job if it does not.
branding: {icon: repeat, color: blue}

inputs:
  config:
    description: The config file. Its variables come from the step's env. The default is idemspec.yaml, unless url is given.
  url:
    description: The endpoint, or the base that replaces the config file's.
  baseline:
    description: A file of known failures.
  args:
    description: Further arguments of `idemspec check`, one a line, with no shell quoting.
  artifact:
    description: The name under which the reports are uploaded. If it is empty, they are not.
    default: idemspec-report

outputs:
  exit-code:
    description: 0 passed, 1 failed, 2 wrong configuration, 3 undecided.
    value: ${{ steps.check.outputs.exit-code }}
  reports:
    description: The folder that holds report.json, junit.xml and report.html.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build idemspec
      shell: bash
      # A go.work of the repository does not list this module.
      run: GOWORK=off CGO_ENABLED=0 GOBIN="$RUNNER_TEMP/idemspec-bin" go -C "$GITHUB_ACTION_PATH" install ./cmd/idemspec

    - name: Check
      id: check
      shell: bash
      # Inputs reach the script only as variables, so none can become code.
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/idemspec.XXXXXX")
        args=(--yes --json "$reports/report.json" --junit "$reports/junit.xml"
          --html "$reports/report.html" --markdown "$GITHUB_STEP_SUMMARY")
        if [ -n "$INPUT_CONFIG" ]; then args+=(--config "$INPUT_CONFIG"); fi
        if [ -n "$INPUT_URL" ]; then args+=(--url "$INPUT_URL"); fi
        if [ -n "$INPUT_BASELINE" ]; then args+=(--baseline "$INPUT_BASELINE"); fi
        while IFS= read -r arg; do
          if [ -n "${arg%$'\r'}" ]; then args+=("${arg%$'\r'}"); fi
        done <<< "$INPUT_ARGS"

        # The output quotes the target, whose words must not be taken for workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        code=0
        "$RUNNER_TEMP/idemspec-bin/idemspec" check "${args[@]}" 2>&1 || code=$?
        echo "::$resume::"

        printf 'exit-code=%s\nreports=%s\n' "$code" "$reports" >> "$GITHUB_OUTPUT"
        exit "$code"

    - if: ${{ !cancelled() && inputs.artifact != '' && steps.check.outputs.reports != '' }}
      uses: actions/upload-artifact@v5
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.reports }}
        if-no-files-found: ignore
