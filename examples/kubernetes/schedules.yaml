project: shop
timezone: Europe/Berlin

backends:
  kubernetes:
    namespace: shop
    image: example/shop:1.4
    secrets:
      DATABASE_URL: {name: shop-db, key: url}
    container:
      resources:
        requests: {cpu: 100m, memory: 256Mi}

defaults:
  secrets: [DATABASE_URL]

jobs:
  backup:
    description: Nightly dump of the database
    schedule: daily 04:15
    command: pg_dump "$DATABASE_URL" --file "/backups/$(date +%F).sql"
    timeout: 30m
    catch_up: latest
    overrides:
      kubernetes:
        image: postgres:17
        pod:
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: backups}
        container:
          volumeMounts:
            - {name: backups, mountPath: /backups}

  invoices:
    description: Closes the month's accounts
    schedule: last day 23:00
    command: python manage.py send_invoices
    retry: {attempts: 3, delay: 2m}
