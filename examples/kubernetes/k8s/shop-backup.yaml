# schedplan:v1 shop/kubernetes/backup (generated: edit the spec, then run schedplan apply)
# Nightly dump of the database
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-backup
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: schedplan
    app.kubernetes.io/part-of: shop
spec:
  # Daily 04:15 CET/CEST (Europe/Berlin)
  schedule: "15 4 * * *"
  timeZone: Europe/Berlin
  suspend: false
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: backups}
          containers:
            - name: job
              image: postgres:17
              command: [sh, "-ec"]
              args:
                - pg_dump "$DATABASE_URL" --file "/backups/$$(date +%F).sql"
              resources:
                requests: {cpu: 100m, memory: 256Mi}
              volumeMounts:
                - {name: backups, mountPath: /backups}
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef:
                      name: shop-db
                      key: url
