name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      # The extension's suite runs in desktop VS Code, which @vscode/test-electron downloads.
      HOTDART_TEST_EDITOR: desktop
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - uses: dart-lang/setup-dart@v1
        with:
          sdk: 3.12.1
      - run: npm ci
      - name: Allow the user namespaces that some tests create
        if: runner.os == 'Linux'
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum npm test' || 'npm test' }}
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: test-results-${{ matrix.os }}
          path: test-results
          if-no-files-found: ignore
