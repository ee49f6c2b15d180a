#!/bin/sh
# schedplan:v1 company/render/digest (generated: edit the spec, then run schedplan apply)
# Every 2 weeks Mon 08:00 KST (Asia/Seoul) = 23:00 UTC the day before
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Every 2 weeks Mon 08:00 KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by weekday@time in UTC.
  sp_wake=$((sp_now - sp_now % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%w@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      0@23:00) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
    sp_due() {
      sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
      case $(date -u -d "@$1" +%H:%M) in
        08:00)
          case $sp_day in
            # The first 7 days of every 14, counted from 2027-01-04, which is day 20822.
            ????-??-??,1) [ $((($1 / 86400 - 20822 % 14) % 14)) -ge 7 ] || return 0 ;;
          esac ;;
      esac
      return 1
    }
    sp_due $((sp_wake + 32400)) || sp_stop 0 'not due at this wake-up'
  fi
  [ "$sp_now" -ge 1798988400 ] || sp_stop 0 'no run before 2027-01-04 in Asia/Seoul'
  [ "$sp_now" -lt 1830265200 ] || sp_stop 0 'no run after 2027-12-31 in Asia/Seoul'
fi
python manage.py digest
