# Publishes a release. docs/install.md says what must be set up first.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  versions:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: scripts/check-release versions

  test:
    needs: versions
    uses: ./.github/workflows/ci.yml

  build:
    needs: versions
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      PLATFORM: ${{ matrix.platform }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal && cargo fetch --locked
      # The packages carry the image's binary, which needs an older glibc than one that is built on the runner.
      - name: Build the image
        if: runner.os == 'Linux'
        run: |
          docker build --file deploy/Dockerfile --tag "leasehold:$PLATFORM" .
          docker save --output "$RUNNER_TEMP/$PLATFORM.tar" "leasehold:$PLATFORM"
          docker cp "$(docker create "leasehold:$PLATFORM"):/usr/local/bin/leasehold" "$RUNNER_TEMP/leasehold"
          echo "LEASEHOLD_BIN=$RUNNER_TEMP/leasehold" >>"$GITHUB_ENV"
          sudo apt-get update && sudo apt-get install --yes postgresql
      - name: Install Postgres, and the GNU tools that the scripts use
        if: runner.os == 'macOS'
        run: |
          brew install bash coreutils postgresql@17
          echo "$(brew --prefix coreutils)/libexec/gnubin" >>"$GITHUB_PATH"
          echo "$(brew --prefix postgresql@17)/bin" >>"$GITHUB_PATH"
      - run: scripts/package
      - run: scripts/test-packages
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.platform }}
          path: |
            target/dist/*-${{ matrix.platform }}*
            target/dist/leasehold_cli-*.whl
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        if: runner.os == 'Linux'
        with:
          name: image-${{ matrix.platform }}
          path: ${{ runner.temp }}/${{ matrix.platform }}.tar
          if-no-files-found: error

  # Apart from the jobs that publish, so that no build tool runs with their rights.
  collect:
    needs: [build, test]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
          path: target/dist
      - run: scripts/package portable
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: target/dist
          if-no-files-found: error

  pypi:
    needs: collect
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: mkdir dist && mv ./*.whl "leasehold-${GITHUB_REF_NAME#v}.tar.gz" dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

  npm:
    needs: collect
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - name: Publish what is not there yet, and the binaries before the package that depends on them
        run: |
          version=${GITHUB_REF_NAME#v}
          for file in leasehold-cli-*-*-"$version.tgz" {leasehold-cli,leasehold}-"$version.tgz"; do
            npm view "${file%-*}@$version" version | grep . || npm publish "./$file"
          done

  image:
    needs: collect
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      packages: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: image-*
          merge-multiple: true
      - env:
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v} parts=()
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for file in *.tar; do
            docker load --input "$file"
            parts+=("$image-${file%.tar}")
            docker tag "leasehold:${file%.tar}" "${parts[-1]}"
            docker push "${parts[-1]}"
          done
          docker buildx imagetools create --tag "$image" "${parts[@]}"

  github:
    needs: [pypi, npm, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag \
            --notes "See the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
