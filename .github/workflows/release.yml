name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pipx run "cibuildwheel>=3,<4" --output-dir dist
      - if: runner.os == 'Linux'
        run: |
          scripts/system-packages libimage-exiftool-perl
          pip install torch==2.13.0+cpu --extra-index-url https://download.pytorch.org/whl/cpu
      - name: Test the wheel, and not the checkout
        run: |
          pip install "$(echo dist/*.whl)[dev]"
          rm -r daftgan_core daftgan_editor
          daftgan doctor
          pytest -q --deselect tests/packaging/test_wheel.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*

  installers:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An installer needs the glibc that it was built on, or a later one, so this is built on Debian 12.
          # The check of the .deb takes the network away, which needs SYS_ADMIN.
          - os: ubuntu-24.04
            container: { image: "python:3.11-bookworm", options: "--cap-add SYS_ADMIN" }
            options: "--torch-index https://download.pytorch.org/whl/cpu"
          - { os: windows-2025, options: "" }
          # OpenCV's wheel for macOS 14 holds x264, which is under the GPL.
          - { os: macos-15, options: "" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: scripts/system-packages xvfb xdotool libimage-exiftool-perl
      - if: runner.os == 'Windows'
        run: choco install innosetup --yes --no-progress
      - run: python packaging/build.py ${{ matrix.options }}
      - name: Run the built programs
        run: |
          folder=build/installer/dist/daftgan
          [ "$RUNNER_OS" != macOS ] || folder="build/installer/dist/DAFT-GAN Editor.app/Contents/MacOS"
          "$folder/daftgan" doctor
          "$folder/daftgan" batch --image resources/samples --remove people --download --output "$RUNNER_TEMP/out"
          "$folder/daftgan-editor" --version
      - if: runner.os == 'Linux'
        run: packaging/linux/check.sh dist/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: installer-${{ matrix.os }}
          path: dist/*

  publish:
    if: github.ref_type == 'tag'
    needs: [wheels, installers]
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
