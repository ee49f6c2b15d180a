#!/bin/sh
# schedplan:v1 markets/render/nightly (generated: edit the spec, then run schedplan apply)
# Daily 02:30 EST/EDT (America/New_York) = daily 07:30 or 06:30 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Daily 02:30 EST/EDT", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # The seconds by which America/New_York is ahead of UTC at a Unix time.
  sp_offset() { case $(TZ=EST5EDT,M3.2.0,M11.1.0 date -d "@$1" +%z) in -0400) echo -14400 ;; *) echo -18000 ;; esac; }
  # Find the wake-up that started this run, by time in UTC.
  sp_wake=$((sp_now - (sp_now - 1800) % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      0[67]:30) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time in America/New_York.
    sp_due() {
      case $(date -u -d "@$1" +%H:%M) in
        02:30) ;;
        *) false ;;
      esac
    }
    # A time that comes twice is due the first time; one that is skipped, at the old offset.
    sp_new=$(sp_offset "$sp_wake") sp_old=$(sp_offset $((sp_wake - 3600)))
    [ "$sp_new" -ge "$sp_old" ] || sp_stop 0 'not due in a repeated hour'
    sp_due $((sp_wake + sp_new)) || sp_due $((sp_wake + sp_old)) || sp_stop 0 'not due at this wake-up'
  fi
fi
node build-charts.js
