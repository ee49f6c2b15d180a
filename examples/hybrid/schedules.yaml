project: hybrid
timezone: Asia/Seoul

backends:
  bullmq:
    keep_completed: 100
    keep_failed: 1000
  cloud-scheduler:
    gcp_project: my-project
    location: asia-northeast3
    service_account: scheduler@my-project.iam.gserviceaccount.com

x-push: &push
  backends: [bullmq]
  retry: {attempts: 3, delay: 30s, backoff: exponential}

jobs:
  morning:
    <<: *push
    description: The morning's headlines
    schedule: weekdays 08:00
    enqueue: {queue: push, name: send, data: {topic: headlines}}

  recap:
    <<: *push
    description: The month in review
    schedule: last day 20:00
    enqueue: {queue: push, name: send, data: {topic: recap}}

  report:
    description: Yesterday's delivery report
    schedule: daily 06:00
    backends: [cloud-scheduler]
    http: {url: "https://reports.example.com/daily", method: POST}
    timeout: 10m
    retry: {attempts: 3, delay: 5m}
