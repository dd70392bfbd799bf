# The hooks take folders, not the changed files: a change to a subflow or a
# document can break a flow that was not touched, and not all YAML is a flow.
- id: graphrun-validate
  name: validate graphrun flows
  language: golang
  entry: graphrun validate
  args: [.]
  pass_filenames: false
  always_run: true

- id: graphrun-test
  name: test graphrun flows
  language: golang
  entry: graphrun test
  args: [.]
  pass_filenames: false
  always_run: true
