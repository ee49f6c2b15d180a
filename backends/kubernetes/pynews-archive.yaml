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
                  # Signals what `timeout` can't reach, such as a child in a process group of its own.
                  sp_signal() {
                    sp_left=$$(grep -lsF "sp_run=$$$." /proc/[0-9]*/environ | cut -d/ -f3)
                    for sp_pid in $sp_left; do kill "$1" "$sp_pid" 2>/dev/null || :; done
                    [ -n "$sp_left" ]
                  }
                  sp_timed() {
                    sp_run=$$$. timeout -k 10 1800 "$@" && return
                    sp_status=$?
                    case $sp_status in 124 | 137 | 143) ;; *) return "$sp_status" ;; esac
                    echo "schedplan: stopped; the timeout is 30m" >&2
                    sp_waited=0
                    sp_signal -TERM || return "$sp_status"
                    while [ $$((sp_waited += 1)) -le 10 ] && sp_signal -0; do sleep 1; done
                    sp_signal -KILL || :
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
