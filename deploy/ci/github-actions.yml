# Copy to .github/workflows/. There is no published image: build and push your own, and put its name in the
# repository variable WEIGHBRIDGE_IMAGE. Log in to its registry first if it is private.
name: Model weights
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

env:
  MODEL: models/converted.onnx
  REFERENCE: models/original.safetensors
  IMAGE: ${{ vars.WEIGHBRIDGE_IMAGE }}

jobs:
  weighbridge:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: check
            arguments: check "$MODEL"
          - name: diff
            arguments: diff "$REFERENCE" "$MODEL"
    name: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true

      - name: Run Weighbridge
        run: |
          weighbridge() {
            docker run --rm --network none --user "$(id -u):$(id -g)" -v "$PWD:/work" -w /work "$IMAGE" "$@"
          }
          # Status 1 is a failed verdict. The last command prints it and fails the job, once the reports exist.
          weighbridge ${{ matrix.arguments }} --format junit -o weighbridge.xml || test $? = 1
          weighbridge ${{ matrix.arguments }} --format sarif -o weighbridge.sarif || test $? = 1
          weighbridge ${{ matrix.arguments }}

      - name: Keep the reports
        if: ${{ !cancelled() && hashFiles('weighbridge.sarif') != '' }}
        uses: actions/upload-artifact@v6
        with:
          name: weighbridge-${{ matrix.name }}
          path: |
            weighbridge.xml
            weighbridge.sarif

      # Remove this step if the repository has no code scanning.
      - name: Show the findings in code scanning
        if: ${{ !cancelled() && hashFiles('weighbridge.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: weighbridge.sarif
          category: weighbridge-${{ matrix.name }}
