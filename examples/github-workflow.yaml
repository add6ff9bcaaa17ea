# Copy this to .github/workflows/e2e.yaml in your operator's repository, and set the two variables below.
# actionlint checks it, but it has not run on GitHub.
name: e2e

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  SEATRIAL_REPOSITORY: https://git.example.com/you/seatrial.git # where you keep seatrial's source
  SEATRIAL_REF: main # a branch, a tag or a whole commit hash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60 # the first run compiles Kubernetes
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod # with no go.mod, write go-version: stable

      # Outside the workspace, so that seatrial's own tests are not taken for yours.
      - name: Clone seatrial
        id: clone
        run: |
          git clone --quiet "$SEATRIAL_REPOSITORY" "$RUNNER_TEMP/seatrial"
          cd "$RUNNER_TEMP/seatrial"
          git checkout --quiet "$SEATRIAL_REF" --
          echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
          echo "$PWD/bin" >>"$GITHUB_PATH"

      - name: Restore the binary
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/seatrial/bin
          key: seatrial-${{ runner.os }}-${{ runner.arch }}-${{ steps.clone.outputs.commit }}

      - name: Build seatrial
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          GOTOOLCHAIN: auto # it may need a newer Go than your operator does
          # These keep Kubernetes out of the cache that setup-go saves for your operator.
          GOCACHE: ${{ runner.temp }}/seatrial-go/build
          GOMODCACHE: ${{ runner.temp }}/seatrial-go/modules
        run: |
          make -C "$RUNNER_TEMP/seatrial" build
          go clean -cache -modcache

      # Before the tests, so that a failing one does not cost another build.
      - name: Save the binary
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/seatrial/bin
          key: ${{ steps.cache.outputs.cache-primary-key }}

      # Ubuntu 24.04's AppArmor restricts them. On a runner of your own, this lasts until it reboots.
      - name: Allow user namespaces
        run: |
          if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
            sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          fi

      - name: Test
        run: seatrial test --artifacts "$RUNNER_TEMP/artifacts"

      - name: Upload the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: seatrial
          path: ${{ runner.temp }}/artifacts
