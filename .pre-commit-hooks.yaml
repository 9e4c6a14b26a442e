# These run the kiln-secrets that is on the PATH.
- id: kiln-secrets
  name: Find secrets in the changed files
  entry: kiln-secrets
  # A file may be named as an option or a command is. Keep this last if you give others.
  args: [--]
  language: system
  # It uses all cores itself.
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: kiln-secrets-staged
  name: Find secrets that the commit would bring
  entry: kiln-secrets --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: kiln-secrets-push
  name: Find secrets in the commits that are pushed
  entry: kiln-secrets --pre-push
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
