name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make test
      - run: make dist
      - name: Pack the marketplace
        run: tar -C dist -czf dist/marketplace.tar.gz marketplace
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*.tar.gz dist/checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
