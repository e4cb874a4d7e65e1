name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: actions/cache@v4
        with:
          path: .cache/weights
          key: weights-${{ hashFiles('lib/nets/weights/catalog.ts') }}
      - run: .ci/run
      - run: make test-install

  build:
    name: build (${{ matrix.platform }})
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Install Chromium, which the Arm image lacks
        if: matrix.platform == 'linux-arm64'
        run: |
          npx --yes "playwright-core@$(node -p 'require("./package.json").devDependencies["playwright-core"]')" install --with-deps --no-shell chromium
          sudo ln -s "$(find ~/.cache/ms-playwright -type f -name chrome | head -n 1)" /usr/local/bin/chromium
          # Ubuntu lets only packaged browsers make the namespaces that Chromium's sandbox needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build the archive and smoke-test it
        run: make test-install ONLY="release archive"
      - name: Compare every recorded pair's scores, as each processor rounds differently
        run: node_modules/.bin/bun test --timeout 180000 ./lib/metrics/parity.e2e.test.ts
        env:
          PARITY: all
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/release/uieval-*-${{ matrix.platform }}.tar.gz*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release, if the tag names the version that was built
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes "uieval-${GITHUB_REF_NAME#v}"-*
