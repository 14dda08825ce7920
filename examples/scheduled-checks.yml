# Copy to .github/workflows/, and set the repository variable TRUEUP_SOURCE to where pip finds
# trueup: a wheel, a folder, or git+URL.
name: trueup

on:
  schedule:
    - cron: "7 6 * * *"
    - cron: "17 6 */3 * *"
    - cron: "27 6 * * 1"
    - cron: "37 6 1 * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Ages and deleted files come from history.
      - run: pipx install "$TRUEUP_SOURCE"
        env:
          TRUEUP_SOURCE: ${{ vars.TRUEUP_SOURCE }}
      - run: |
          case "$CRON" in
            "7 6 * * *") trueup check --schedule daily ;;
            "17 6 */3 * *") trueup check --schedule freshness ;;
            "27 6 * * 1") trueup check --schedule weekly ;;
            "37 6 1 * *") trueup check --schedule monthly ;;
            *) trueup check --due ;;
          esac
        env:
          CRON: ${{ github.event.schedule }}
