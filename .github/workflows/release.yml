# What this pushes with its own token starts no workflow, so it publishes the release itself.
name: Release on merge

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: release

jobs:
  linux:
    uses: ./.github/workflows/linux.yml

  release:
    needs: linux
    if: ${{ !github.event.repository.fork }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - name: Commit as GitHub Actions
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
      - run: python3 scripts/release.py merge
        env:
          GH_TOKEN: ${{ github.token }}
