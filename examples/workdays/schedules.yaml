project: company
timezone: Asia/Seoul

backends:
  render:
    service: {runtime: python, buildCommand: pip install -r requirements.txt}

calendars:
  office:
    holidays: KR
    days_off: [2027-12-31]
    workdays: [2027-03-06]  # a Saturday that is worked
    file: office.ics

jobs:
  payroll:
    description: Pay on the 25th, or on the workday before
    schedule: day 25 10:00
    calendar: office
    on_day_off: before
    command: python manage.py payroll
  close:
    description: Report on the month's last workday
    schedule: last workday 18:00
    calendar: KR
    command: python manage.py close
  market:
    description: Fetch prices while the Korea Exchange is open
    schedule: workdays 09:00-15:30 every 10m
    calendar: XKRX
    command: python manage.py prices
  digest:
    description: Send the digest every other Monday, for a year
    schedule: every 2 weeks mon 08:00
    start: 2027-01-04
    end: 2027-12-31
    command: python manage.py digest
