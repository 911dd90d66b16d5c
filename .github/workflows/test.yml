name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run
      - name: Build the packages as they would be published
        run: cargo package --workspace --locked --exclude xtask --exclude baton-sim --exclude baton-testkit

  # The end-to-end tests rely on Landlock, so macOS runs those that do not.
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    env:
      CHROMIUM: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: brew install actionlint shellcheck tmux
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo xtask test --locked --workspace --exclude baton --exclude baton-agents
      - run: cargo xtask test --locked -p baton -- approvals checkout delivery feature steering terminal
