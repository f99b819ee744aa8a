# The checks of `.ci/run` that need no data set and no model.
name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
env:
  CARGO_INCREMENTAL: 0
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      # `cargo xtask test` gets Redis and Temporal with it.
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo xtask gen --check
      - run: cargo xtask test
      - run: cargo clippy --workspace --all-targets -- -D warnings
