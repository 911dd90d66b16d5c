# A tag such as v0.1.0 publishes a binary for each platform, so that users need no Rust.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest runners, so that the binaries need no newer glibc than 2.35.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      ARCHIVE: baton-${{ matrix.target }}.tar.gz
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install 1.100 --profile minimal
          cargo +1.100 build --release --locked -p baton
      - name: Try the binary
        run: |
          test "$(target/release/baton --version)" = "baton ${GITHUB_REF_NAME#v}"
          target/release/baton demo
      - name: Pack
        run: tar -czf "$ARCHIVE" LICENSE README.md -C target/release baton
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.ARCHIVE }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum baton-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes baton-*.tar.gz SHA256SUMS
