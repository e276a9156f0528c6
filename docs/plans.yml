# Shows the diff of each Plan that a pull request adds under plans/, and runs the Plan once that is merged.
# Copy it to .github/workflows/, and set the repository's variables XMD_REPOSITORY and XMD_REVISION.
name: Plans

on:
  # Never pull_request_target, which would give a stranger's pull request the secrets and a token that writes.
  pull_request:
    paths: ["plans/**"]
  push:
    branches: [main]
    paths: ["plans/**"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plans:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # Before the checkout, so that no cargo config in a pull request has a say in the build.
      - name: Install xmd
        run: cargo install --locked --git "$XMD_REPOSITORY" --rev "$XMD_REVISION" xmd
        env:
          XMD_REPOSITORY: ${{ vars.XMD_REPOSITORY }}
          XMD_REVISION: ${{ vars.XMD_REVISION }}
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # A Plan that is only renamed, or only edited, has run already. A pull request is checked out as merged into its base.
      - name: Find the new Plans
        run: |
          list() { git diff -z --name-only --find-renames=100% --diff-filter="$1" "$BASE" HEAD -- 'plans/*.md'; }
          list A >"$RUNNER_TEMP/plans"
          list D >"$RUNNER_TEMP/removed"
          if [[ -s $RUNNER_TEMP/plans && -s $RUNNER_TEMP/removed ]]; then
            echo "One Plan is removed and another is added, which may be a renamed Plan that has run. Merge these as separate changes." >&2
            exit 1
          fi
        env:
          BASE: ${{ github.event_name == 'push' && github.event.before || 'HEAD^1' }}
      # This runs nothing of a Plan. Every line is indented as code, so that none can pose as Markdown or command the runner.
      # Each patch is applied to the checkout, so that the next Plan meets the files that its run would.
      - name: Show what they would change
        if: github.event_name == 'pull_request'
        run: |
          mapfile -d '' plans <"$RUNNER_TEMP/plans"
          status=0
          for plan in "${plans[@]}"; do
            printf '%s\n' "$plan"
            xmd diff --locked "$plan" >"$RUNNER_TEMP/patch" || status=1
            cat "$RUNNER_TEMP/patch"
            git apply --allow-empty --whitespace=nowarn "$RUNNER_TEMP/patch" || status=1
          done >"$RUNNER_TEMP/diff" 2>&1
          tr '\r' ' ' <"$RUNNER_TEMP/diff" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - name: Run them
        if: github.event_name == 'push'
        run: |
          mapfile -d '' plans <"$RUNNER_TEMP/plans"
          for plan in "${plans[@]}"; do
            xmd diff --locked "$plan" >"$RUNNER_TEMP/patch"
            xmd run --locked "$plan"
            # What the diff showed is committed even if git ignores it.
            git apply --allow-empty --numstat -z "$RUNNER_TEMP/patch" | cut -z -f 3- | git update-index --add --remove -z --stdin
          done
          git add --all
          git diff --cached --binary "$GITHUB_SHA" >"$RUNNER_TEMP/change.patch"
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: change
          path: ${{ runner.temp }}/change.patch

  # The only job that may write is one in which no command of a Plan has run.
  commit:
    if: github.event_name == 'push'
    needs: plans
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}
      - uses: actions/download-artifact@v5
        with:
          name: change
          path: ${{ runner.temp }}
      - name: Commit the change
        run: |
          [[ -s $RUNNER_TEMP/change.patch ]] || exit 0
          git apply --index "$RUNNER_TEMP/change.patch"
          git -c user.name=xmd -c user.email=xmd@localhost commit --message "Run the Plans of $GITHUB_SHA"
          git push
