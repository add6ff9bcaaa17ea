# Copy this to .github/workflows/e2e.yaml in your operator's repository, and say below where seatrial comes from.
# If that needs a login, put a token that may read it in the secret SEATRIAL_TOKEN.
# actionlint checks this file, but it has not run on GitHub.
name: e2e

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Either an archive from `make dist`, with its line of checksums.txt,
  SEATRIAL_ARCHIVE: "" # such as https://files.example.com/seatrial_v1.0.0_linux_amd64.tar.gz
  SEATRIAL_SHA256: ""
  # or the source.
  SEATRIAL_REPOSITORY: https://git.example.com/you/seatrial.git
  SEATRIAL_REF: main # a branch, a tag or a whole commit hash

jobs:
  # This gets the binary and the last run's times once, so that all shards have the same.
  prepare:
    runs-on: ubuntu-24.04
    timeout-minutes: 60 # the first build compiles Kubernetes
    steps:
      - name: Download seatrial
        if: env.SEATRIAL_ARCHIVE != ''
        env:
          TOKEN: ${{ secrets.SEATRIAL_TOKEN }}
        run: |
          curl --fail --silent --show-error --location ${TOKEN:+--oauth2-bearer "$TOKEN"} --output archive.tar.gz "$SEATRIAL_ARCHIVE"
          echo "$SEATRIAL_SHA256  archive.tar.gz" | sha256sum --check
          mkdir -p seatrial/bin
          tar -xzf archive.tar.gz --strip-components=1 -C seatrial/bin

      - name: Clone seatrial
        id: clone
        if: env.SEATRIAL_ARCHIVE == ''
        env:
          TOKEN: ${{ secrets.SEATRIAL_TOKEN }}
        run: |
          # git asks this helper only if the server wants a login. The token is in no URL and no file.
          git -c credential.helper="!printf 'username=x-access-token\npassword=%s\n' \"\$TOKEN\" #" clone --quiet "$SEATRIAL_REPOSITORY" seatrial
          git -C seatrial checkout --quiet "$SEATRIAL_REF" --
          echo "commit=$(git -C seatrial rev-parse HEAD)" >>"$GITHUB_OUTPUT"

      - name: Restore the binary
        id: cache
        if: env.SEATRIAL_ARCHIVE == ''
        uses: actions/cache@v4
        with:
          path: seatrial/bin
          key: seatrial-${{ runner.os }}-${{ runner.arch }}-${{ steps.clone.outputs.commit }}

      - if: env.SEATRIAL_ARCHIVE == '' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/setup-go@v6
        with:
          go-version-file: seatrial/go.mod
          cache: false

      - name: Build seatrial
        if: env.SEATRIAL_ARCHIVE == '' && steps.cache.outputs.cache-hit != 'true'
        run: make -C seatrial build

      - name: Restore the last run's times
        uses: actions/cache/restore@v4
        with:
          path: merged/report.json
          key: seatrial-times-${{ github.run_id }}
          restore-keys: seatrial-times-

      - name: Pack them for the other jobs
        run: mkdir -p merged && tar -cf tools.tar merged -C seatrial bin

      - uses: actions/upload-artifact@v4
        with:
          name: tools
          path: tools.tar
          retention-days: 1

  test:
    needs: prepare
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.34", "1.37"]
        shard: [0, 1] # as many as --shard-count below
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod # with no go.mod, write go-version: stable

      - uses: actions/download-artifact@v5
        with:
          name: tools
          path: ${{ runner.temp }}

      - name: Unpack seatrial
        working-directory: ${{ runner.temp }}
        run: tar -xf tools.tar && echo "$PWD/bin" >>"$GITHUB_PATH"

      # Ubuntu 24.04's AppArmor restricts them. On a runner of your own, this lasts until it reboots.
      - name: Allow user namespaces
        run: |
          if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
            sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          fi

      - name: Test
        env:
          KUBERNETES: ${{ matrix.kubernetes }}
          SHARD: ${{ matrix.shard }}
        run: >-
          seatrial test --kubernetes "$KUBERNETES" --shard-count 2 --shard-index "$SHARD"
          --shard-times "$RUNNER_TEMP/merged" --artifacts "$RUNNER_TEMP/artifacts"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: ${{ runner.temp }}/artifacts

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v5

      - name: Merge the shards' reports
        run: tar -xf tools/tools.tar bin && bin/seatrial report merge shard-* --artifacts merged

      - name: Save the times
        uses: actions/cache/save@v4
        with:
          path: merged/report.json
          key: seatrial-times-${{ github.run_id }}

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: seatrial
          path: merged
