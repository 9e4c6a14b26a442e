name: A report from a GPU
description: Send the file that check-card wrote, whether its steps passed or not.
title: "Card report: "
body:
  - type: markdown
    attributes:
      value: |
        On Linux, unpack a release's `kiln-check-card` archive on the machine that has the GPU, and run `kiln-bundle/check-card`.
        It needs only the vendor's driver, and ends within eight minutes. From a checkout, `tools/dev bundle --tests` makes the same folder.
  - type: input
    id: card
    attributes:
      label: Card and system
      placeholder: RTX 4090, Ubuntu 24.04
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: kiln-card-report.txt
      description: Drag the file here. It is plain text, with the card's UUID and PCI address, and perhaps the path where you unpacked the folder.
    validations:
      required: true
  - type: textarea
    id: circumstances
    attributes:
      label: Anything else
      description: Did the card drive a display, was other work running, or is it overclocked?
