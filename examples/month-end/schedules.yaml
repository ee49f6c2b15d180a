project: billing
timezone: Asia/Seoul

backends:
  render:
    service: {runtime: python, buildCommand: pip install -r requirements.txt}

jobs:
  invoices:
    description: Invoice the month that has just ended
    schedule: day 1 00:30
    command: python manage.py send_invoices
  close-books:
    description: Close the books on the month's last evening
    schedule: last day 18:00
    command: python manage.py close_books
