# @STAMP@ `cargo candor update` refreshes it.
name: candor
on: pull_request
permissions:
  contents: read
env:
  CANDOR_GIT: ${{ vars.CANDOR_GIT }}
  BASE: ${{ github.event.pull_request.base.sha }}
defaults:
  run:
    working-directory: @DIRECTORY@
jobs:
  effects:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --against needs the base commit
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: @DIRECTORY@
      - name: Install candor
        run: |
          cargo install --locked --git "${CANDOR_GIT:?set this repository variable to the git address of candor}" candor-cli
      - name: Check the policy
        run: cargo candor policy@FLAGS@ --format github
      # To accept a gain, run `cargo candor snapshot@FLAGS@` and commit the baseline.
      - name: Check for effects that the baseline lacks
        if: ${{ !cancelled() }}
        run: cargo candor guard@FLAGS@ --format github
      - name: Sum up the changes
        if: ${{ !cancelled() }}
        run: cargo candor diff@FLAGS@ --against "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
