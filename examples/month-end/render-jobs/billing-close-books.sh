#!/bin/sh
# schedplan:v1 billing/render/close-books (generated: edit the spec, then run schedplan apply)
# Last day 18:00 KST (Asia/Seoul) = last day 09:00 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Last day 18:00 KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by day@time in UTC.
  sp_wake=$((sp_now - sp_now % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%d@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      2[89]@09:00 | 3[01]@09:00) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time in Asia/Seoul.
    # After a + comes tomorrow's date, which is 01 on the month's last day.
    case $(TZ=KST-9 date -d "@$sp_wake" +%H:%M)+$(TZ=KST-9 date -d "@$((sp_wake + 86400))" +%d) in
      18:00+01) ;;
      *) sp_stop 0 'not due at this wake-up' ;;
    esac
  fi
fi
python manage.py close_books
