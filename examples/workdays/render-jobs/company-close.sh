#!/bin/sh
# schedplan:v1 company/render/close (generated: edit the spec, then run schedplan apply)
# Last workday 18:00 KST (Asia/Seoul) = last workday 09:00 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Last workday 18:00 KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by day@time in UTC.
  sp_wake=$((sp_now - sp_now % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%d@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      2[6-9]@09:00 | 3[01]@09:00) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
    # The dates are those of calendar KR, from 2026 to 2031. After that, the job fails.
    sp_off='' sp_unknown=''
    sp_due() {
      sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
      sp_year=${sp_day%%-*}
      if [ "$sp_year" -lt 2026 ] || [ "$sp_year" -gt 2031 ]; then sp_unknown=1; return 0; fi
      case $(date -u -d "@$1" +%H:%M) in
        18:00)
          case $sp_day in
            2026-01-30,*) return 0 ;;
            2026-02-27,*) return 0 ;;
            2026-03-31,*) return 0 ;;
            2026-04-30,*) return 0 ;;
            2026-05-29,*) return 0 ;;
            2026-06-30,*) return 0 ;;
            2026-07-31,*) return 0 ;;
            2026-08-31,*) return 0 ;;
            2026-09-30,*) return 0 ;;
            2026-10-30,*) return 0 ;;
            2026-11-30,*) return 0 ;;
            2026-12-31,*) return 0 ;;
            2027-01-29,*) return 0 ;;
            2027-02-26,*) return 0 ;;
            2027-03-31,*) return 0 ;;
            2027-04-30,*) return 0 ;;
            2027-05-31,*) return 0 ;;
            2027-06-30,*) return 0 ;;
            2027-07-30,*) return 0 ;;
            2027-08-31,*) return 0 ;;
            2027-09-30,*) return 0 ;;
            2027-10-29,*) return 0 ;;
            2027-11-30,*) return 0 ;;
            2027-12-31,*) return 0 ;;
            2028-01-31,*) return 0 ;;
            2028-02-29,*) return 0 ;;
            2028-03-31,*) return 0 ;;
            2028-04-28,*) return 0 ;;
            2028-05-31,*) return 0 ;;
            2028-06-30,*) return 0 ;;
            2028-07-31,*) return 0 ;;
            2028-08-31,*) return 0 ;;
            2028-09-29,*) return 0 ;;
            2028-10-31,*) return 0 ;;
            2028-11-30,*) return 0 ;;
            2028-12-29,*) return 0 ;;
            2029-01-31,*) return 0 ;;
            2029-02-28,*) return 0 ;;
            2029-03-30,*) return 0 ;;
            2029-04-30,*) return 0 ;;
            2029-05-31,*) return 0 ;;
            2029-06-29,*) return 0 ;;
            2029-07-31,*) return 0 ;;
            2029-08-31,*) return 0 ;;
            2029-09-28,*) return 0 ;;
            2029-10-31,*) return 0 ;;
            2029-11-30,*) return 0 ;;
            2029-12-31,*) return 0 ;;
            2030-01-31,*) return 0 ;;
            2030-02-28,*) return 0 ;;
            2030-03-29,*) return 0 ;;
            2030-04-30,*) return 0 ;;
            2030-05-31,*) return 0 ;;
            2030-06-28,*) return 0 ;;
            2030-07-31,*) return 0 ;;
            2030-08-30,*) return 0 ;;
            2030-09-30,*) return 0 ;;
            2030-10-31,*) return 0 ;;
            2030-11-29,*) return 0 ;;
            2030-12-31,*) return 0 ;;
            2031-01-31,*) return 0 ;;
            2031-02-28,*) return 0 ;;
            2031-03-31,*) return 0 ;;
            2031-04-30,*) return 0 ;;
            2031-05-30,*) return 0 ;;
            2031-06-30,*) return 0 ;;
            2031-07-31,*) return 0 ;;
            2031-08-29,*) return 0 ;;
            2031-09-29,*) return 0 ;; # moved from 2031-09-30 (The day preceding Chuseok)
            2031-10-31,*) return 0 ;;
            2031-11-28,*) return 0 ;;
            2031-12-31,*) return 0 ;;
          esac ;;
      esac
      return 1
    }
    if sp_due $((sp_wake + 32400)); then sp_off=''; else [ -n "$sp_off" ] || sp_stop 0 'not due at this wake-up'; fi
  fi
  [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
fi
[ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar KR has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
python manage.py close
