# Every pull request gets both zips as an artifact. One from a branch of this repository also gets
# a pre-release, until it closes. Forks and Dependabot have a read-only token, and skip those jobs.
name: Snapshot

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read

concurrency:
  group: snapshot-${{ github.event.pull_request.number }}

env:
  NUMBER: ${{ github.event.pull_request.number }}

jobs:
  build:
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - run: python3 scripts/build_claude_plugin_zip.py
      - run: python3 scripts/build_codex_plugin_zip.py
      - uses: actions/upload-artifact@v7
        with:
          name: plugin-zips
          path: dist/*.zip
          if-no-files-found: error
          retention-days: 14

  publish:
    needs: build
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository &&
      github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - run: python3 scripts/release.py snapshot "$NUMBER"
        env:
          GH_TOKEN: ${{ github.token }}

  drop:
    if: >-
      github.event.action == 'closed' &&
      github.event.pull_request.head.repo.full_name == github.repository &&
      github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - run: python3 scripts/release.py drop-snapshot "$NUMBER"
        env:
          GH_TOKEN: ${{ github.token }}
