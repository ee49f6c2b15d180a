# schedplan:v1 pynews/kubernetes/crawler (generated: edit the spec, then run schedplan apply)
# Weekly RSS crawl
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pynews-crawler
  namespace: pynews
  labels:
    app.kubernetes.io/managed-by: schedplan
    app.kubernetes.io/part-of: pynews
spec:
  # Mon 08:00 KST (Asia/Seoul)
  schedule: "0 8 * * 1"
  timeZone: Asia/Seoul
  suspend: false
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: job
              image: example/pynews:1.0
              command: [sh, "-ec"]
              args:
                - python manage.py crawl_news --days=7
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef:
                      name: pynews-db
                      key: url
