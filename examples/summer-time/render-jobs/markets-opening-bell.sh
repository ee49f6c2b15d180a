#!/bin/sh
# schedplan:v1 markets/render/opening-bell (generated: edit the spec, then run schedplan apply)
# Mon-Fri 09:30 EST/EDT (America/New_York) = Mon-Fri 14:30 or 13:30 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Mon-Fri 09:30 EST/EDT", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by weekday@time in UTC.
  sp_wake=$((sp_now - (sp_now - 1800) % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%w@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      [1-5]@1[34]:30) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by weekday@time in America/New_York.
    case $(TZ=EST5EDT,M3.2.0,M11.1.0 date -d "@$sp_wake" +%w@%H:%M) in
      [1-5]@09:30) ;;
      *) sp_stop 0 'not due at this wake-up' ;;
    esac
  fi
fi
node fetch-prices.js
