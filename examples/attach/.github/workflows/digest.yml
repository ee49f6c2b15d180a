name: digest
on:
  schedule:
    - cron: "0 22 * * 1-5" # Weekdays at 07:00 in Seoul
  workflow_dispatch:

permissions:
  contents: read

jobs:
  send:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        language: [ko, en]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: ./send-digest.sh
        env:
          LANGUAGE: ${{ matrix.language }}
