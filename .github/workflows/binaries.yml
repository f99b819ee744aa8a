name: Binaries
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked --path cli --root dist
      - run: dist/bin/toolwright --version
      # An archive keeps the executable bit, which an artifact loses.
      - run: cp LICENSE-* dist/bin && tar -czf toolwright.tar.gz -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: toolwright-${{ runner.os }}-${{ runner.arch }}
          path: toolwright.tar.gz
