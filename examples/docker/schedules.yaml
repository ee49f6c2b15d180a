project: shop
timezone: Europe/Berlin
backends:
  crontab:
    user: app
    env_file: /run/jobs.env
jobs:
  report:
    schedule: daily 06:00
    command: echo "The report for $SCHEDPLAN_DATA_DATE"
    secrets: [DATABASE_URL]
    catch_up: latest
