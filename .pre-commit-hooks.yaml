- id: schedplan-check
  name: schedplan check
  description: Fails if the repository's generated files differ from schedules.yaml.
  entry: schedplan check
  language: rust
  pass_filenames: false
  always_run: true
- id: schedplan-audit
  name: schedplan audit
  description: Fails if a schedule in the repository is wrong. It needs no schedules.yaml.
  entry: schedplan audit
  language: rust
  pass_filenames: false
  always_run: true
