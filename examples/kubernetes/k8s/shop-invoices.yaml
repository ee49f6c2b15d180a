# schedplan:v1 shop/kubernetes/invoices (generated: edit the spec, then run schedplan apply)
# Closes the month's accounts
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-invoices
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: schedplan
    app.kubernetes.io/part-of: shop
spec:
  # Last day 23:00 CET/CEST (Europe/Berlin)
  schedule: "0 23 28-31 * *"
  timeZone: Europe/Berlin
  suspend: false
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 1800
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: job
              image: example/shop:1.4
              command: [sh, "-ec"]
              args:
                - |-
                  # The name of a scheduled run ends in its wake-up, in minutes. Any other is a run by hand.
                  sp_wake=${SCHEDPLAN_WAKE:?}
                  case ${sp_wake##*-} in
                    *[!0-9]*) sp_wake= ;;
                    29?????? | [3-9]???????) sp_wake=$$((${sp_wake##*-} * 60)) ;;
                    *) sp_wake= ;;
                  esac
                  # The scheduler can't say "Last day 23:00 CET/CEST", so spare wake-ups stop here.
                  if [ -n "$sp_wake" ] && [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
                    sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
                    # The seconds by which Europe/Berlin is ahead of UTC at a Unix time.
                    sp_offset() { case $$(TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -d "@$1" +%z) in +0200) echo 7200 ;; *) echo 3600 ;; esac; }
                    date -u -d "@$sp_wake" +%s >/dev/null || sp_stop 1 'date failed'
                    # Go on if it is due, by time in Europe/Berlin.
                    # After a + comes tomorrow's date, which is 01 on the month's last day.
                    sp_due() {
                      case $$(date -u -d "@$1" +%H:%M)+$$(date -u -d "@$$(($1 + 86400))" +%d) in
                        23:00+01) ;;
                        *) false ;;
                      esac
                    }
                    sp_due $$((sp_wake + $$(sp_offset "$sp_wake"))) || sp_stop 0 'not due at this wake-up'
                  fi
                  sp_attempt=1
                  until sh -ec 'python manage.py send_invoices'; do
                    sp_status=$?
                    echo "schedplan: attempt $sp_attempt of 3 failed with status $sp_status" >&2
                    [ "$sp_attempt" -lt 3 ] || exit "$sp_status"
                    sleep 120
                    sp_attempt=$$((sp_attempt + 1))
                  done
              resources:
                requests: {cpu: 100m, memory: 256Mi}
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef:
                      name: shop-db
                      key: url
                - name: SCHEDPLAN_WAKE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
