project: newsletter
timezone: Asia/Seoul

backends:
  github:
    path: .github/workflows # this folder's, and not those at the top of the repository

jobs:
  digest:
    schedule: weekdays 07:00
    overrides:
      github: {attach: .github/workflows/digest.yml}
