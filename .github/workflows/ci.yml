# Tests every change. For a tag, it also builds the packages and attaches them to a draft release.
name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests build the last release from history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: '3.11'
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome

  native:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.os }}
          path: bindings-node/dist/*.node
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: auto
          args: --release --locked --out out
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: out

  release:
    needs: native
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci && firmware-demo/build && cargo package --locked -p foretick
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out out
      - uses: actions/download-artifact@v4
        with:
          pattern: wheel-*
          path: out
          merge-multiple: true
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          path: bindings-node/dist
          merge-multiple: true
      # Without `prepare`, which would build again and lose the other systems' addons.
      - run: npm pkg delete scripts.prepare && npm pack --pack-destination out
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes out/* target/handheld.uf2 target/package/*.crate
        env:
          GH_TOKEN: ${{ github.token }}
