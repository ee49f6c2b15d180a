#!/bin/sh
# schedplan:v1 pynews/render/archive (generated: edit the spec, then run schedplan apply)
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
# Signals what `timeout` can't reach, such as a child in a process group of its own.
sp_signal() {
  sp_left=$(grep -lsF "sp_run=$$." /proc/[0-9]*/environ | cut -d/ -f3)
  for sp_pid in $sp_left; do kill "$1" "$sp_pid" 2>/dev/null || :; done
  [ -n "$sp_left" ]
}
sp_timed() {
  sp_run=$$. timeout -k 10 1800 "$@" && return
  sp_status=$?
  case $sp_status in 124 | 137 | 143) ;; *) return "$sp_status" ;; esac
  echo "schedplan: stopped; the timeout is 30m" >&2
  sp_waited=0
  sp_signal -TERM || return "$sp_status"
  while [ $((sp_waited += 1)) -le 10 ] && sp_signal -0; do sleep 1; done
  sp_signal -KILL || :
  return "$sp_status"
}
sp_attempt=1
until sp_timed sh -ec 'python manage.py archive_month'; do
  sp_status=$?
  echo "schedplan: attempt $sp_attempt of 3 failed with status $sp_status" >&2
  [ "$sp_attempt" -lt 3 ] || exit "$sp_status"
  sleep 300
  sp_attempt=$((sp_attempt + 1))
done
