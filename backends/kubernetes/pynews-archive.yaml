# schedplan:v1 pynews/kubernetes/archive (generated: edit the spec, then run schedplan apply)
# Archive the month that has just ended
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pynews-archive
  namespace: pynews
  labels:
    app.kubernetes.io/managed-by: schedplan
    app.kubernetes.io/part-of: pynews
spec:
  # 1st 00:30 KST (Asia/Seoul)
  schedule: "30 0 1 * *"
  timeZone: Asia/Seoul
  suspend: false
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 6600
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: job
              image: example/pynews:1.0
              command: [sh, "-ec"]
              args:
                - |-
                  sp_timed() {
                    timeout -k 10 1800 "$@" && return
                    sp_status=$?
                    case $sp_status in 124 | 137 | 143) echo "schedplan: stopped; the timeout is 30m" >&2 ;; esac
                    return "$sp_status"
                  }
                  sp_attempt=1
                  until sp_timed sh -ec 'python manage.py archive_month'; do
                    sp_status=$?
                    echo "schedplan: attempt $sp_attempt of 3 failed with status $sp_status" >&2
                    [ "$sp_attempt" -lt 3 ] || exit "$sp_status"
                    sleep 300
                    sp_attempt=$$((sp_attempt + 1))
                  done
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef:
                      name: pynews-db
                      key: url
