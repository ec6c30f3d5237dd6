- id: replcheck
  name: replcheck for SQL Server
  description: Lint a schema repo for replication, rowversion and queue faults.
  language: golang
  entry: replcheck lint
  # Checks span files, so the hook lints the whole repo. Set args to [] to use paths from .replcheck.toml.
  args: [.]
  pass_filenames: false
  files: '(?i)\.(sql|sqlproj)$|\.replcheck\.toml$'
