project: markets
timezone: America/New_York

backends:
  render:
    service: {runtime: node, buildCommand: npm ci}

jobs:
  opening-bell:
    description: Fetch prices as the market opens
    schedule: weekdays 09:30
    command: node fetch-prices.js
  nightly:
    description: Rebuild the charts, at a time that one night a year lacks
    schedule: daily 02:30
    command: node build-charts.js
