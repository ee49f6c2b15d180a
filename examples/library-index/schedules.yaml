project: library
timezone: Asia/Seoul

backends:
  airflow:
    dag:
      default_args: {owner: library}

jobs:
  index:
    description: Adds the books that arrived since the last run to the search index
    schedule: daily 02:00
    precheck: test -s catalogue.tsv # exit 1, for no catalogue, skips the run
    command: sh refresh.sh
    retry: {attempts: 3, delay: 5m}
    timeout: 30m
