# Turns an issue labelled `baton` into a verified pull request. Copy it to .github/workflows/.
#
# It needs:
#   vars.BATON_REPOSITORY       the OWNER/NAME whose releases hold baton
#   secrets.ANTHROPIC_API_KEY
#   secrets.BATON_PR_TOKEN      a token that may write contents and pull requests
name: baton

on:
  issues:
    types: [labeled]

# Agents inherit the job's token, so it can only read.
permissions:
  contents: read
  issues: read

jobs:
  build:
    if: github.event.label.name == 'baton'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    concurrency: baton-${{ github.event.issue.number }}
    env:
      # Only the number passes through the shell. baton fetches the issue's text itself.
      ISSUE: ${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install baton and Claude Code
        env:
          GH_TOKEN: ${{ github.token }}
          BATON_REPOSITORY: ${{ vars.BATON_REPOSITORY }}
        run: |
          gh release download --repo "$BATON_REPOSITORY" --dir "$RUNNER_TEMP" --pattern 'baton-x86_64-unknown-linux-gnu.tar.gz'
          sudo tar -xzf "$RUNNER_TEMP"/baton-*.tar.gz -C /usr/local/bin baton
          npm install --global @anthropic-ai/claude-code@2.1.358

      # A run that needs a decision exits 3, which ends the job with no pull request.
      - name: Run
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: baton run --issue "$ISSUE" --name "issue-$ISSUE" --yes --json

      - name: Verify the record
        run: baton verify

      - name: Open the pull request
        env:
          GH_TOKEN: ${{ secrets.BATON_PR_TOKEN }}
        run: |
          gh auth setup-git
          baton pr

      - name: Show the report
        if: ${{ !cancelled() }}
        run: baton report >> "$GITHUB_STEP_SUMMARY"
