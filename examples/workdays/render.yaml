services: # added by schedplan, with this file
  - # schedplan:v1 company/render/payroll (generated: edit the spec, then run schedplan apply)
    # Pay on the 25th, or on the workday before
    type: cron
    name: company-payroll
    # 25th 10:00 KST (Asia/Seoul) = 25th 01:00 UTC
    schedule: "0 1 21-25 * *"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: |-
      set -e
      # The scheduler can't say "25th 10:00 KST", so spare wake-ups stop here.
      if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
        sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
        sp_now=$(date +%s) || sp_stop 1 'date failed'
        # Find the wake-up that started this run, by day@time in UTC.
        sp_wake=$((sp_now - sp_now % 3600))
        case $(date -u -d "@$sp_wake" +%d@%H:%M) in
          2[1-5]@01:00) ;;
          *) sp_stop 1 'no wake-up in the past hour, or date failed' ;;
        esac
        # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
        # The dates are those of calendar office, from 2026 to 2031. After that, the job fails.
        sp_off='' sp_unknown=''
        sp_due() {
          sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
          sp_year=${sp_day%%-*}
          [ "$sp_year" -ge 2026 ] && [ "$sp_year" -le 2031 ] || { sp_unknown=1; return 0; }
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
        [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
      fi
      [ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar office has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
      python manage.py payroll

  - # schedplan:v1 company/render/close (generated: edit the spec, then run schedplan apply)
    # Report on the month's last workday
    type: cron
    name: company-close
    # Last workday 18:00 KST (Asia/Seoul) = last workday 09:00 UTC
    schedule: "0 9 26-31 * *"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: |-
      set -e
      # The scheduler can't say "Last workday 18:00 KST", so spare wake-ups stop here.
      if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
        sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
        sp_now=$(date +%s) || sp_stop 1 'date failed'
        # Find the wake-up that started this run, by day@time in UTC.
        sp_wake=$((sp_now - sp_now % 3600))
        case $(date -u -d "@$sp_wake" +%d@%H:%M) in
          2[6-9]@09:00 | 3[01]@09:00) ;;
          *) sp_stop 1 'no wake-up in the past hour, or date failed' ;;
        esac
        # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
        # The dates are those of calendar KR, from 2026 to 2031. After that, the job fails.
        sp_off='' sp_unknown=''
        sp_due() {
          sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
          sp_year=${sp_day%%-*}
          [ "$sp_year" -ge 2026 ] && [ "$sp_year" -le 2031 ] || { sp_unknown=1; return 0; }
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
        [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
      fi
      [ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar KR has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
      python manage.py close

  - # schedplan:v1 company/render/market (generated: edit the spec, then run schedplan apply)
    # Fetch prices while the Korea Exchange is open
    type: cron
    name: company-market
    # Workdays 09:00-15:30 every 10m KST (Asia/Seoul) = workdays 00:00-06:30 every 10m UTC
    schedule: "*/10 0-6 * * 1-5"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: |-
      set -e
      # The scheduler can't say "Workdays 09:00-15:30 every 10m KST", so spare wake-ups stop here.
      if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
        sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
        sp_now=$(date +%s) || sp_stop 1 'date failed'
        # Find the wake-up that started this run, by weekday@time in UTC.
        sp_wake=$((sp_now - sp_now % 600))
        while :; do
          case $(date -u -d "@$sp_wake" +%w@%H:%M) in
            [1-5]@0[0-6]:[0-5]0) break ;;
          esac
          sp_wake=$((sp_wake - 600))
          [ $((sp_now - sp_wake)) -lt 3600 ] || sp_stop 1 'no wake-up in the past hour, or date failed'
        done
        # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
        # The dates are those of calendar XKRX, from 2026 to 2031. After that, the job fails.
        sp_off='' sp_unknown=''
        sp_due() {
          sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
          sp_year=${sp_day%%-*}
          [ "$sp_year" -ge 2026 ] && [ "$sp_year" -le 2031 ] || { sp_unknown=1; return 0; }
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
        [ -z "$sp_off" ] || sp_stop 0 "no run on a day off: $sp_off"
      fi
      [ -z "${sp_unknown:-}" ] || { echo "schedplan: calendar XKRX has no dates for this year, only until 2031: upgrade schedplan and apply" >&2; exit 1; }
      python manage.py prices

  - # schedplan:v1 company/render/digest (generated: edit the spec, then run schedplan apply)
    # Send the digest every other Monday, for a year
    type: cron
    name: company-digest
    # Every 2 weeks Mon 08:00 KST (Asia/Seoul) = 23:00 UTC the day before
    schedule: "0 23 * * 0"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: |-
      set -e
      # The scheduler can't say "Every 2 weeks Mon 08:00 KST", so spare wake-ups stop here.
      if [ "${SCHEDPLAN_FORCE:-}" != 1 ]; then
        sp_stop() { echo "schedplan: $2; SCHEDPLAN_FORCE=1 runs it anyway" >&2; exit "$1"; }
        sp_now=$(date +%s) || sp_stop 1 'date failed'
        # Find the wake-up that started this run, by weekday@time in UTC.
        sp_wake=$((sp_now - sp_now % 3600))
        case $(date -u -d "@$sp_wake" +%w@%H:%M) in
          0@23:00) ;;
          *) sp_stop 1 'no wake-up in the past hour, or date failed' ;;
        esac
        # Go on if it is due, by time and then by date,weekday in Asia/Seoul.
        sp_due() {
          sp_day=$(date -u -d "@$1" +%Y-%m-%d,%w)
          case $(date -u -d "@$1" +%H:%M) in
            08:00)
              case $sp_day in
                # The first 7 days of every 14, counted from 2027-01-04, which is day 20822.
                ????-??-??,1) [ $((($1 / 86400 - 20822) % 14)) -ge 7 ] || return 0 ;;
              esac ;;
          esac
          return 1
        }
        sp_due $((sp_wake + 32400)) || sp_stop 0 'not due at this wake-up'
        [ "$sp_now" -ge 1798988400 ] || sp_stop 0 'no run before 2027-01-04 in Asia/Seoul'
        [ "$sp_now" -lt 1830265200 ] || sp_stop 0 'no run after 2027-12-31 in Asia/Seoul'
      fi
      python manage.py digest
