# @STAMP@ `cargo candor update` refreshes it.
name: candor
on:
  pull_request:
  # A new pull request starts from the caches that its default branch saved.
  push:
    branches: [main, master]
permissions:
  contents: read
env:
  CANDOR_GIT: ${{ vars.CANDOR_GIT }}
  CARGO_TARGET_DIR: ${{ github.workspace }}/target
  # A pull request is checked out as a merge, whose first parent is the base branch.
  BASE: HEAD^1
defaults:
  run:
    shell: bash
    working-directory: @DIRECTORY@
jobs:
  effects:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --against needs the base commit
      - name: Find the versions of candor and Rust
        id: versions
        run: |
          candor=$(git ls-remote --exit-code "${CANDOR_GIT:?set this repository variable to the git address of candor}" HEAD | awk '$2 == "HEAD" { print $1 }')
          rust=$(rustc -vV | git hash-object --stdin)
          printf 'candor=%s\nrust=%s\nsystem=%s\n' "$candor" "$rust" "${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/candor/bin" >> "$GITHUB_PATH"
      - name: Restore candor
        id: binary
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/candor
          key: candor-binary-${{ steps.versions.outputs.system }}-${{ steps.versions.outputs.candor }}
      - name: Install candor
        if: steps.binary.outputs.cache-hit != 'true'
        # Outside the checkout, the project's toolchain file and cargo config do not apply.
        working-directory: ${{ runner.temp }}
        env:
          REVISION: ${{ steps.versions.outputs.candor }}
        run: cargo install --locked --git "$CANDOR_GIT" --rev "$REVISION" --root candor candor-cli
      # Saved now, it is kept even if a gate fails.
      - name: Save candor
        if: steps.binary.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/candor
          key: ${{ steps.binary.outputs.cache-primary-key }}
      # Swatinem/rust-cache would delete candor's files from `target` before saving it.
      - name: Cache the analysis of the dependencies
        uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry/index
            ~/.cargo/registry/cache
            ~/.cargo/git/db
            target/candor
          key: candor-scan-${{ steps.versions.outputs.system }}-${{ steps.versions.outputs.candor }}-${{ steps.versions.outputs.rust }}-${{ hashFiles('**/Cargo.lock', '!target/**') }}
          restore-keys: candor-scan-${{ steps.versions.outputs.system }}-${{ steps.versions.outputs.candor }}-${{ steps.versions.outputs.rust }}-
      - name: Check the policy
        run: cargo candor policy@FLAGS@ --format github
      # To accept a gain, run `cargo candor snapshot@FLAGS@` and commit the baseline.
      - name: Check for effects that the baseline lacks
        if: ${{ !cancelled() }}
        run: cargo candor guard@FLAGS@ --format github
      - name: Sum up the changes
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: cargo candor diff@FLAGS@ --against "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
