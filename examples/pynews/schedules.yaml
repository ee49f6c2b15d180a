project: pynews
timezone: Asia/Seoul

backends:
  render:
    service:
      runtime: python
      plan: starter
      buildCommand: pip install -r requirements.txt
    secrets:
      DATABASE_URL: {fromDatabase: {name: pynews-db, property: connectionString}}
  crontab:
    default: false # only with --backend crontab
    env_file: .env

defaults:
  env: {PYTHONIOENCODING: utf-8}

jobs:
  crawler:
    description: Weekly RSS crawl
    schedule: mon 09:00
    command: python manage.py crawl_news --days=7
    backends: [render, crontab]
    secrets: [DATABASE_URL]
    overrides:
      crontab: {command: venv/bin/python manage.py crawl_news --days=7}
