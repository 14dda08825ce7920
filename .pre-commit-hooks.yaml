- id: trueup-check
  name: trueup check
  description: Find rot in the files that coding agents read, and in trueup's log.
  entry: trueup check
  language: python
  # Deleting or moving any file can break a link, so every commit is checked as a whole.
  always_run: true
  pass_filenames: false
