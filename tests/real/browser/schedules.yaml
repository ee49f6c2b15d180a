project: shop
timezone: America/New_York
backends:
  crontab:
  systemd:
defaults:
  command: ./job
  backends: [crontab]
jobs:
  payroll: {schedule: day 25 10:00, calendar: US, on_day_off: before, owner: finance, tags: [money]}
  invoices: {schedule: weekdays 09:00, calendar: US, on_day_off: skip, owner: finance}
  digest: {schedule: mon 09:00, owner: web, description: "Mail <b>news</b></div><script>alert(1)</script> {{script}} &lt; 한글"}
  backup: {schedule: daily 01:30, backends: [crontab, systemd], overrides: {systemd: {schedule: "daily 01:30, 13:30"}}}
  rates: {schedule: every 30m, timezone: Europe/Berlin, owner: web}
  seoul: {schedule: "7,11,50 8 * * *", timezone: Asia/Seoul, backends: [systemd], except: [2027-11-03]}
  queue: {schedule: every 1m, owner: web}
  retired: {schedule: daily 09:00, enabled: false}
