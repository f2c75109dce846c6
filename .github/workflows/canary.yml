# An example: checks every week that a hosted judge has not drifted. It calls a paid model, so it is
# off until the repository has the variable AISSERT_CANARY_MODEL and the secret ANTHROPIC_API_KEY.
name: Canary

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  canary:
    if: vars.AISSERT_CANARY_MODEL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          command: canary run --backend anthropic --model ${{ vars.AISSERT_CANARY_MODEL }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
