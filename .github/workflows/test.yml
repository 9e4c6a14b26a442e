name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, tools/dev cross]
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ${{ matrix.command }}

  # Every driver and compiler that runs without a GPU. Debian 13's root needs a mount namespace.
  drivers:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: tools/dev drivers

  packages:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: tools/dev package
      - run: tools/dev bundle --tests

  # Every test, with the CUDA toolkit that the other jobs' tests lack.
  full:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: micromamba create -y -p /opt/cuda --override-channels -c conda-forge cuda-nvcc-impl=12.9
      - run: PATH="$PATH:/opt/cuda/bin" tools/dev test --full

  debian-13:
    runs-on: ubuntu-24.04
    container: debian:13
    steps:
      - uses: actions/checkout@v4
      - run: tools/dev demo
      - run: tools/dev test

  windows:
    runs-on: windows-2022
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: git
          pacboy: boost:p gcc:p icu:p libarchive:p meson:p pkgconf:p
      - run: meson setup build --wrap-mode=forcefallback
      - run: meson compile -C build
      - run: meson test -C build --suite host --print-errorlogs

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: brew install boost icu4c libarchive meson pkgconf
      # Homebrew does not link ICU or libarchive into its prefix.
      - run: echo "PKG_CONFIG_PATH=$(brew --prefix icu4c)/lib/pkgconfig:$(brew --prefix libarchive)/lib/pkgconfig" >>"$GITHUB_ENV"
      - run: meson setup build --wrap-mode=forcefallback -Dmpi=disabled
      - run: meson compile -C build
      - run: meson test -C build --suite host --print-errorlogs
      - run: build/tools/kiln-info --self-test # On Apple's own OpenCL, if the runner has it.
      - run: packaging/macos.sh
