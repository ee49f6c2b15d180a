services: # added by schedplan, with this file
  - # schedplan:v1 company/render/payroll (generated: edit the spec, then run schedplan apply)
    # Pay on the 25th, or on the workday before
    type: cron
    name: company-payroll
    # 25th 10:00 KST (Asia/Seoul) = 25th 01:00 UTC
    schedule: "0 1 21-25 * *"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: sh examples/workdays/render-jobs/company-payroll.sh 6608af3d

  - # schedplan:v1 company/render/close (generated: edit the spec, then run schedplan apply)
    # Report on the month's last workday
    type: cron
    name: company-close
    # Last workday 18:00 KST (Asia/Seoul) = last workday 09:00 UTC
    schedule: "0 9 26-31 * *"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: sh examples/workdays/render-jobs/company-close.sh 4d339195

  - # schedplan:v1 company/render/market (generated: edit the spec, then run schedplan apply)
    # Fetch prices while the Korea Exchange is open
    type: cron
    name: company-market
    # Workdays 09:00-15:30 every 10m KST (Asia/Seoul) = workdays 00:00-06:30 every 10m UTC
    schedule: "*/10 0-6 * * 1-5"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: sh examples/workdays/render-jobs/company-market.sh 4f2da7b6

  - # schedplan:v1 company/render/digest (generated: edit the spec, then run schedplan apply)
    # Send the digest every other Monday, for a year
    type: cron
    name: company-digest
    # Every 2 weeks Mon 08:00 KST (Asia/Seoul) = 23:00 UTC the day before
    schedule: "0 23 * * 0"
    runtime: python
    buildCommand: pip install -r requirements.txt
    startCommand: sh examples/workdays/render-jobs/company-digest.sh 5214df95
