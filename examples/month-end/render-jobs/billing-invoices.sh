#!/bin/sh
# schedplan:v1 billing/render/invoices (generated: edit the spec, then run schedplan apply)
# 1st 00:30 KST (Asia/Seoul) = last day 15:30 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "1st 00:30 KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by day@time in UTC.
  sp_wake=$((sp_now - (sp_now - 1800) % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%d@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      2[89]@15:30 | 3[01]@15:30) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by day@time in Asia/Seoul.
    case $(TZ=KST-9 date -d "@$sp_wake" +%d@%H:%M) in
      01@00:30) ;;
      *) sp_stop 0 'not due at this wake-up' ;;
    esac
  fi
fi
python manage.py send_invoices
