name: Ping
on:
  schedule:
    - cron: '15 3 * * *'
jobs:
  ping:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
      - run: ./ping.sh
        env:
          API_TOKEN: ${{ secrets.API_TOKEN }}
