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
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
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

  oldest-rust:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install --profile minimal "$version"
          cargo "+$version" check --locked --workspace --exclude arena-udp

  native:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, oldest-rust]
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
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

  alpine:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, oldest-rust]
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      # A library cannot be linked with musl statically, which is that target's default.
      - run: >-
          docker run --rm -v "$PWD:/src" -w /src -e RUSTFLAGS=-Ctarget-feature=-crt-static rust:alpine
          sh -ec 'apk add bash musl-dev npm; npm ci'
      - uses: actions/upload-artifact@v4
        with:
          name: addon-alpine-${{ matrix.os }}
          path: bindings-node/dist/*.node
      - run: sudo git clean -fdxq
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ runner.arch == 'ARM64' && 'aarch64' || 'x86_64' }}-unknown-linux-musl
          manylinux: musllinux_1_2
          args: --release --locked --out out
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-alpine-${{ matrix.os }}
          path: out

  release:
    needs: [native, alpine]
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
