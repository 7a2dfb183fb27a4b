# Copy to .github/workflows/lanewise.yml. It needs the variable LANEWISE_SERVER, a submitter's token
# in the secret LANEWISE_TOKEN, a lanewise.toml, and a runner that has `lanewise` and your compiler.
# If the runner does not trust the server's certificate, set LANEWISE_TLS_CA to the CA's file.
name: Lanewise
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  gate:
    runs-on: self-hosted
    env:
      LANEWISE_SERVER: ${{ vars.LANEWISE_SERVER }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The baseline is found through the history.

      - name: Make the IR
        run: cmake -B build && cmake --build build --target kernels-ir # Your lanewise_add_ir target.

      # A run on the main branch is the next baseline. Its regressions are recorded, not refused.
      - name: Record the run
        if: github.event_name == 'push'
        env:
          LANEWISE_TOKEN: ${{ secrets.LANEWISE_TOKEN }}
        run: lanewise submit

      - name: Apply the gate
        if: github.event_name == 'pull_request'
        env:
          LANEWISE_TOKEN: ${{ secrets.LANEWISE_TOKEN }}
        run: lanewise submit --gate --report "markdown=$GITHUB_STEP_SUMMARY" --report sarif=lanewise.sarif

      - name: Annotate the pull request
        if: ${{ !cancelled() && hashFiles('lanewise.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: lanewise.sarif
