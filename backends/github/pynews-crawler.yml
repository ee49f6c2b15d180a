# schedplan:v1 pynews/github/crawler (generated: edit the spec, then run schedplan apply)
# Weekly RSS crawl
name: pynews-crawler

on:
  # Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC
  schedule:
    - cron: "0 23 * * 0"
  workflow_dispatch:

permissions: {}

concurrency:
  group: pynews-crawler
  cancel-in-progress: false

jobs:
  crawler:
    name: crawler
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
        with:
          persist-credentials: false
      - name: Run crawler
        shell: sh
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
        run: python manage.py crawl_news --days=7
