- id: schedplan-check
  name: schedplan check
  description: Fails if the repository's generated files differ from schedules.yaml.
  entry: schedplan check
  language: rust
  pass_filenames: false
  always_run: true
