# yaml-language-server: $schema=schedules.schema.json
# A spec that uses every backend. What it generates is in backends/, and `schedplan check` keeps the two in step.
project: pynews
timezone: Asia/Seoul

x-server: &server
  root: /srv/pynews
  env_file: .env

backends:
  render:
    path: backends/render/render.yaml
    scripts: backends/render/render-jobs
    service: {runtime: python, plan: starter, buildCommand: pip install -r requirements.txt}
    secrets:
      DATABASE_URL: {fromDatabase: {name: pynews-db, property: connectionString}}
  github:
    path: backends/github
  crontab:
    <<: *server
    path: backends/crontab/pynews
  systemd:
    <<: *server
    path: backends/systemd
  launchd:
    path: backends/launchd
    root: /opt/pynews
    env_file: .env
    host_timezone: Asia/Seoul
  kubernetes:
    path: backends/kubernetes
    namespace: pynews
    image: example/pynews:1.0
    secrets:
      DATABASE_URL: {name: pynews-db, key: url}
  airflow:
    path: backends/airflow
    root: /opt/pynews
  bullmq:
    path: backends/bullmq/schedulers.mjs
  cloudflare:
    path: backends/cloudflare/wrangler.toml
    module: backends/cloudflare/src/schedules.mjs
  cloud-scheduler:
    default: false # it lives behind an API, so it has no files here
    gcp_project: my-project
    location: asia-northeast3
    service_account: scheduler@my-project.iam.gserviceaccount.com

jobs:
  crawler:
    description: Weekly RSS crawl
    schedule: mon 08:00
    command: python manage.py crawl_news --days=7
    backends: [render, github, crontab, systemd, launchd, kubernetes, airflow]
    secrets: [DATABASE_URL]

  archive:
    description: Archive the month that has just ended
    schedule: day 1 00:30
    command: python manage.py archive_month
    backends: [render, github, crontab, systemd, launchd, kubernetes, airflow]
    secrets: [DATABASE_URL]
    timeout: 30m
    retry: {attempts: 3, delay: 5m}

  headlines:
    description: The morning's push
    schedule: weekdays 08:00
    enqueue: {queue: push, name: send, data: {topic: headlines}}
    backends: [bullmq]
    retry: {attempts: 3, delay: 30s, backoff: exponential}

  warmup:
    description: Warm the cache for readers in New York
    schedule: workdays 06:45
    timezone: America/New_York
    calendar: US
    backends: [cloudflare]

  report:
    description: Yesterday's report
    schedule: daily 06:00
    http: {url: "https://reports.example.com/daily", method: POST}
    backends: [cloud-scheduler]
    timeout: 10m
