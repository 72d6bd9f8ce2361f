# Copy to .github/workflows/idempotency.yml. It expects a copy or submodule of idemspec in tools/idemspec.
name: Idempotency
on:
  push:
    branches: [main]
permissions:
  contents: read
# Two runs at once would move each other's counter.
concurrency: idempotency-staging
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - uses: ./tools/idemspec
        with:
          baseline: known.yaml
          args: |
            --require=scope.tenants
        env:
          TOKEN: ${{ secrets.STAGING_TOKEN }}
          OTHER_TOKEN: ${{ secrets.STAGING_OTHER_TOKEN }}
