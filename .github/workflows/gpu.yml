# Started by hand, never by a pull request: the runner is someone's own machine. It needs the labels
# below, Debian 12 with the vendor's driver, micromamba, and either the build's packages or sudo.
name: gpu

on: workflow_dispatch

permissions:
  contents: read

jobs:
  report:
    runs-on: [self-hosted, linux, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: tools/dev bundle --tests
      - run: build/kiln-bundle/check-card
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kiln-card-report
          path: kiln-card-report.txt
