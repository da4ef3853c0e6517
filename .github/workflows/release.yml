name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, options: "--torch-index https://download.pytorch.org/whl/cpu" }
          - { os: windows-2022, options: "" }
          - { os: macos-14, options: "" }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: scripts/system-packages xvfb xdotool libimage-exiftool-perl
      - if: runner.os == 'Windows'
        run: choco install innosetup --yes --no-progress
      - run: python packaging/build.py ${{ matrix.options }}
      - run: build/installer/dist/daftgan/daftgan doctor
      - if: runner.os == 'Linux'
        run: sudo packaging/linux/check.sh dist/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
