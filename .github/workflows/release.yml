# A tag such as v1.2.3 makes a release. A run by hand builds and tries everything, and publishes nothing.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:
permissions: {}
concurrency:
  group: release-${{ github.ref }}
  cancel-in-progress: false

env:
  MATURIN: maturin==1.17.1
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    name: Build for ${{ matrix.target }}
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install "$MATURIN"
      - name: Build for Linux
        if: runner.os == 'Linux'
        # The program is static, so one wheel serves both glibc and musl.
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy musl-tools
          TARGET_CC=musl-gcc "$RUNNER_TEMP/python/bin/maturin" build --release --target "$TARGET" --out dist \
            --compatibility manylinux_2_17 musllinux_1_1
          file "target/$TARGET/release/schedplan" | grep -E 'static(ally|-pie) linked'
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: |
          "$RUNNER_TEMP/python/bin/maturin" build --release --target "$TARGET" --out dist
      - name: Install the wheel, try it, and pack its program
        run: |
          "$RUNNER_TEMP/python/bin/pip" install --no-index --find-links dist schedplan
          program=$RUNNER_TEMP/python/bin/schedplan
          "$program" check
          if [ "$GITHUB_EVENT_NAME" = push ] && [ "$("$program" -V)" != "schedplan ${GITHUB_REF_NAME#v}" ]; then
            echo "::error::The tag is not the version in Cargo.toml"
            exit 1
          fi
          packaging/archive "$program" "$TARGET" dist
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  github:
    name: Publish on GitHub
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # To create the release.
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum --check schedplan-*.sha256
          sha256sum schedplan-*.tar.gz schedplan-*.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$IS_PRERELEASE" \
            --notes "CHANGELOG.md says what is new, and how to upgrade." schedplan-* SHA256SUMS

  pypi:
    name: Publish on PyPI
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: github
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write # For trusted publishing.
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Upload the wheels
        run: pipx run uv==0.13.15 publish --trusted-publishing always schedplan-*.whl
