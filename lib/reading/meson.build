# Users' files and folders, as lib/secrets and the tools read them.
toml = dependency('tomlplusplus', version: '>=3.3', include_type: 'system')
reading = declare_dependency(
  link_with: static_library(
    'reading', 'encoding.cpp', 'input.cpp', 'text_file.cpp', 'toml_limits.cpp',
    dependencies: os,
    kwargs: above_api,
  ),
  dependencies: os,
)
