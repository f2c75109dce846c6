name: Release a tag

on:
  push:
    tags: ["aissert--v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

jobs:
  linux:
    uses: ./.github/workflows/linux.yml

  release:
    needs: linux
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: python3 scripts/release.py tag "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
