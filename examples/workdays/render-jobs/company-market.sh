#!/bin/sh
# schedplan:v1 company/render/market (generated: edit the spec, then run schedplan apply)
# Workdays 09:00-15:30 every 10m KST (Asia/Seoul) = workdays 00:00-06:30 every 10m UTC
set -- # The script's argument is its checksum, which the job must not see.
set -e
# The scheduler can't say "Workdays 09:00-15:30 every 10m KST", so spare wake-ups stop here.
if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
  sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
  sp_now=$(date +%s) || sp_stop 1 'date failed'
  # Find the wake-up that started this run, by weekday@time in UTC.
  sp_wake=$((sp_now - sp_now % 600))
  while :; do
    sp_time=$(date -u -d "@$sp_wake" +%w@%H:%M) || sp_stop 1 'date failed'
    case $sp_time in
      [1-5]@0[0-6]:[0-5]0) break ;;
    esac
    sp_wake=$((sp_wake - 600))
    # With none in 12 hours, this is a run by hand.
    [ $((sp_now - sp_wake)) -lt 43200 ] || { sp_wake=; break; }
  done
  if [ -n "$sp_wake" ]; then
    # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
    # The dates are those of calendar XKRX, from 2026 to 2031. After that, the job fails.
    sp_off='' sp_unknown=''
    sp_due() {
      sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
      sp_year=${sp_day%%-*}
      if [ "$sp_year" -lt 2026 ] || [ "$sp_year" -gt 2031 ]; then sp_unknown=1; return 0; fi
      case $(date -u -d "@$1" +%H:%M) in
        09:[0-5]0 | 1[0-4]:[0-5]0 | 15:[0-3]0)
          case $sp_day in
            2026-01-01,*) sp_off="New Year's Day" ;;
            2026-02-16,*) sp_off='The day preceding Korean New Year' ;;
            2026-02-17,*) sp_off='Korean New Year' ;;
            2026-02-18,*) sp_off='The second day of Korean New Year' ;;
            2026-03-02,*) sp_off='Alternative holiday for Independence Movement Day' ;;
            2026-05-01,*) sp_off='Labor Day' ;;
            2026-05-05,*) sp_off="Children's Day" ;;
            2026-05-25,*) sp_off="Alternative holiday for Buddha's Birthday" ;;
            2026-06-03,*) sp_off='Local Election Day' ;;
            2026-07-17,*) sp_off='Constitution Day' ;;
            2026-08-17,*) sp_off='Alternative holiday for Liberation Day' ;;
            2026-09-24,*) sp_off='The day preceding Chuseok' ;;
            2026-09-25,*) sp_off=Chuseok ;;
            2026-10-05,*) sp_off='Alternative holiday for National Foundation Day' ;;
            2026-10-09,*) sp_off='Hangul Day' ;;
            2026-12-25,*) sp_off='Christmas Day' ;;
            2026-12-31,*) sp_off='End of Year Holiday' ;;
            2027-01-01,*) sp_off="New Year's Day" ;;
            2027-02-08,*) sp_off='The second day of Korean New Year' ;;
            2027-02-09,*) sp_off='Alternative holiday for Korean New Year' ;;
            2027-03-01,*) sp_off='Independence Movement Day' ;;
            2027-05-03,*) sp_off='Alternative holiday for Labor Day' ;;
            2027-05-05,*) sp_off="Children's Day" ;;
            2027-05-13,*) sp_off="Buddha's Birthday" ;;
            2027-07-19,*) sp_off='Alternative holiday for Constitution Day' ;;
            2027-08-16,*) sp_off='Alternative holiday for Liberation Day' ;;
            2027-09-14,*) sp_off='The day preceding Chuseok' ;;
            2027-09-15,*) sp_off=Chuseok ;;
            2027-09-16,*) sp_off='The second day of Chuseok' ;;
            2027-10-04,*) sp_off='Alternative holiday for National Foundation Day' ;;
            2027-10-11,*) sp_off='Alternative holiday for Hangul Day' ;;
            2027-12-27,*) sp_off='Alternative holiday for Christmas Day' ;;
            2027-12-31,*) sp_off='End of Year Holiday' ;;
            2028-01-26,*) sp_off='The day preceding Korean New Year' ;;
            2028-01-27,*) sp_off='Korean New Year' ;;
            2028-01-28,*) sp_off='The second day of Korean New Year' ;;
            2028-03-01,*) sp_off='Independence Movement Day' ;;
            2028-04-12,*) sp_off='National Assembly Election Day' ;;
            2028-05-01,*) sp_off='Labor Day' ;;
            2028-05-02,*) sp_off="Buddha's Birthday" ;;
            2028-05-05,*) sp_off="Children's Day" ;;
            2028-06-06,*) sp_off='Memorial Day' ;;
            2028-07-17,*) sp_off='Constitution Day' ;;
            2028-08-15,*) sp_off='Liberation Day' ;;
            2028-10-02,*) sp_off='The day preceding Chuseok' ;;
            2028-10-03,*) sp_off='Chuseok; National Foundation Day' ;;
            2028-10-04,*) sp_off='The second day of Chuseok' ;;
            2028-10-05,*) sp_off='Alternative holiday for Chuseok' ;;
            2028-10-09,*) sp_off='Hangul Day' ;;
            2028-12-25,*) sp_off='Christmas Day' ;;
            2028-12-29,*) sp_off='End of Year Holiday' ;;
            2029-01-01,*) sp_off="New Year's Day" ;;
            2029-02-12,*) sp_off='The day preceding Korean New Year' ;;
            2029-02-13,*) sp_off='Korean New Year' ;;
            2029-02-14,*) sp_off='The second day of Korean New Year' ;;
            2029-03-01,*) sp_off='Independence Movement Day' ;;
            2029-05-01,*) sp_off='Labor Day' ;;
            2029-05-07,*) sp_off="Alternative holiday for Children's Day" ;;
            2029-05-21,*) sp_off="Alternative holiday for Buddha's Birthday" ;;
            2029-06-06,*) sp_off='Memorial Day' ;;
            2029-07-17,*) sp_off='Constitution Day' ;;
            2029-08-15,*) sp_off='Liberation Day' ;;
            2029-09-21,*) sp_off='The day preceding Chuseok' ;;
            2029-09-24,*) sp_off='Alternative holiday for Chuseok' ;;
            2029-10-03,*) sp_off='National Foundation Day' ;;
            2029-10-09,*) sp_off='Hangul Day' ;;
            2029-12-25,*) sp_off='Christmas Day' ;;
            2029-12-31,*) sp_off='End of Year Holiday' ;;
            2030-01-01,*) sp_off="New Year's Day" ;;
            2030-02-04,*) sp_off='The second day of Korean New Year' ;;
            2030-02-05,*) sp_off='Alternative holiday for Korean New Year' ;;
            2030-03-01,*) sp_off='Independence Movement Day' ;;
            2030-03-27,*) sp_off='Presidential Election Day' ;;
            2030-05-01,*) sp_off='Labor Day' ;;
            2030-05-06,*) sp_off="Alternative holiday for Children's Day" ;;
            2030-05-09,*) sp_off="Buddha's Birthday" ;;
            2030-06-06,*) sp_off='Memorial Day' ;;
            2030-06-12,*) sp_off='Local Election Day' ;;
            2030-07-17,*) sp_off='Constitution Day' ;;
            2030-08-15,*) sp_off='Liberation Day' ;;
            2030-09-11,*) sp_off='The day preceding Chuseok' ;;
            2030-09-12,*) sp_off=Chuseok ;;
            2030-09-13,*) sp_off='The second day of Chuseok' ;;
            2030-10-03,*) sp_off='National Foundation Day' ;;
            2030-10-09,*) sp_off='Hangul Day' ;;
            2030-12-25,*) sp_off='Christmas Day' ;;
            2030-12-31,*) sp_off='End of Year Holiday' ;;
            2031-01-01,*) sp_off="New Year's Day" ;;
            2031-01-22,*) sp_off='The day preceding Korean New Year' ;;
            2031-01-23,*) sp_off='Korean New Year' ;;
            2031-01-24,*) sp_off='The second day of Korean New Year' ;;
            2031-03-03,*) sp_off='Alternative holiday for Independence Movement Day' ;;
            2031-05-01,*) sp_off='Labor Day' ;;
            2031-05-05,*) sp_off="Children's Day" ;;
            2031-05-28,*) sp_off="Buddha's Birthday" ;;
            2031-06-06,*) sp_off='Memorial Day' ;;
            2031-07-17,*) sp_off='Constitution Day' ;;
            2031-08-15,*) sp_off='Liberation Day' ;;
            2031-09-30,*) sp_off='The day preceding Chuseok' ;;
            2031-10-01,*) sp_off=Chuseok ;;
            2031-10-02,*) sp_off='The second day of Chuseok' ;;
            2031-10-03,*) sp_off='National Foundation Day' ;;
            2031-10-09,*) sp_off='Hangul Day' ;;
            2031-12-25,*) sp_off='Christmas Day' ;;
            2031-12-31,*) sp_off='End of Year Holiday' ;;
            ????-??-??,[1-5]) return 0 ;;
          esac ;;
      esac
      return 1
    }
    if sp_due $((sp_wake + 32400)); then sp_off=''; else [ -n "$sp_off" ] || sp_stop 0 'not due at this wake-up'; fi
  fi
  [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
fi
[ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar XKRX has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
python manage.py prices
