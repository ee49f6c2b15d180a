#!/bin/sh
# schedplan:v1 company/render/payroll (generated: edit the spec, then run schedplan apply)
# 25th 10:00 KST (Asia/Seoul) = 25th 01:00 UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "25th 10:00 KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by day@time in UTC.
  sp_wake=$((sp_now - sp_now % 3600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%d@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      2[1-5]@01:00) break ;;
    esac
    sp_wake=$((sp_wake - 3600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
    # The dates are those of calendar office, from 2026 to 2031. After that, the job fails.
    sp_off='' sp_unknown=''
    sp_due() {
      sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
      sp_year=${sp_day%%-*}
      if [ "$sp_year" -lt 2026 ] || [ "$sp_year" -gt 2031 ]; then sp_unknown=1; return 0; fi
      case $(date -u -d "@$1" +%H:%M) in
        10:00)
          case $sp_day in
            2026-01-23,*) return 0 ;; # moved from 2026-01-25 (Sunday)
            2026-04-24,*) return 0 ;; # moved from 2026-04-25 (Saturday)
            2026-05-22,*) return 0 ;; # moved from 2026-05-25 (Alternative holiday for Buddha's Birthday)
            2026-05-25,*) sp_off="Alternative holiday for Buddha's Birthday, moved to 2026-05-22" ;;
            2026-07-24,*) return 0 ;; # moved from 2026-07-25 (Saturday)
            2026-09-23,*) return 0 ;; # moved from 2026-09-25 (Chuseok, The day preceding Chuseok)
            2026-09-25,*) sp_off='Chuseok, moved to 2026-09-23' ;;
            2026-10-23,*) return 0 ;; # moved from 2026-10-25 (Sunday)
            2026-12-24,*) return 0 ;; # moved from 2026-12-25 (Christmas Day)
            2026-12-25,*) sp_off='Christmas Day, moved to 2026-12-24' ;;
            2027-04-23,*) return 0 ;; # moved from 2027-04-25 (Sunday)
            2027-06-23,*) return 0 ;; # moved from 2027-06-25 (Company retreat)
            2027-06-25,*) sp_off='Company retreat, moved to 2027-06-23' ;;
            2027-07-23,*) return 0 ;; # moved from 2027-07-25 (Sunday)
            2027-09-24,*) return 0 ;; # moved from 2027-09-25 (Saturday)
            2027-12-24,*) return 0 ;; # moved from 2027-12-25 (Christmas Day)
            2028-03-24,*) return 0 ;; # moved from 2028-03-25 (Saturday)
            2028-06-23,*) return 0 ;; # moved from 2028-06-25 (Sunday)
            2028-11-24,*) return 0 ;; # moved from 2028-11-25 (Saturday)
            2028-12-22,*) return 0 ;; # moved from 2028-12-25 (Christmas Day)
            2028-12-25,*) sp_off='Christmas Day, moved to 2028-12-22' ;;
            2029-02-23,*) return 0 ;; # moved from 2029-02-25 (Sunday)
            2029-03-23,*) return 0 ;; # moved from 2029-03-25 (Sunday)
            2029-08-24,*) return 0 ;; # moved from 2029-08-25 (Saturday)
            2029-11-23,*) return 0 ;; # moved from 2029-11-25 (Sunday)
            2029-12-24,*) return 0 ;; # moved from 2029-12-25 (Christmas Day)
            2029-12-25,*) sp_off='Christmas Day, moved to 2029-12-24' ;;
            2030-05-24,*) return 0 ;; # moved from 2030-05-25 (Saturday)
            2030-08-23,*) return 0 ;; # moved from 2030-08-25 (Sunday)
            2030-12-24,*) return 0 ;; # moved from 2030-12-25 (Christmas Day)
            2030-12-25,*) sp_off='Christmas Day, moved to 2030-12-24' ;;
            2031-01-21,*) return 0 ;; # moved from 2031-01-25 (Saturday, The day preceding Korean New Year, Korean New Year, The second day of Korean New Year)
            2031-05-23,*) return 0 ;; # moved from 2031-05-25 (Sunday)
            2031-10-24,*) return 0 ;; # moved from 2031-10-25 (Saturday)
            2031-12-24,*) return 0 ;; # moved from 2031-12-25 (Christmas Day)
            2031-12-25,*) sp_off='Christmas Day, moved to 2031-12-24' ;;
            ????-??-25,[1-5]) return 0 ;;
            ????-??-25,[06]) sp_off='the weekend' ;;
          esac ;;
      esac
      return 1
    }
    if sp_due $((sp_wake + 32400)); then sp_off=''; else [ -n "$sp_off" ] || sp_stop 0 'not due at this wake-up'; fi
  fi
  [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
fi
[ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar office has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
python manage.py payroll
