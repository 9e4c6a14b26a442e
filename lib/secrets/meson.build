# A second library, on top of the public API, for kiln-secrets and the Python package.
re2 = dependency('re2', include_type: 'system')
libarchive = dependency('libarchive', version: '>=3.4', include_type: 'system')

secrets_sources = files(
  'search.cpp', 'sift.cpp', 'workers.cpp',
  'config/config.cpp', 'config/config_file.cpp', 'config/table.cpp',
  'read/archive.cpp', 'read/folders.cpp', 'read/kinds.cpp', 'read/opener.cpp', 'read/text.cpp',
  'decode/encoded.cpp', 'decode/patches.cpp', 'decode/round.cpp',
  'locate/admission.cpp', 'locate/hits.cpp', 'locate/lines.cpp', 'locate/matches.cpp', 'locate/regex.cpp',
  'locate/repaired.cpp',
  'filter/allowlists.cpp', 'filter/baseline.cpp', 'filter/candidates.cpp', 'filter/companions.cpp',
  'filter/findings.cpp', 'filter/ignore_list.cpp', 'filter/redact.cpp', 'filter/secret_hash.cpp',
  # The shared library does not export its thread pool, so this one compiles the same code.
  '../core/parallel.cpp',
)
builtin_rules = custom_target(
  input: 'config/builtin.toml', output: 'builtin.cpp', command: [embed, '@INPUT@', '@OUTPUT@'],
)
install_data('config/builtin.toml', rename: 'secrets.toml')

secrets_dependencies = [json, libarchive, re2, reading, sodium, threads, toml]
secrets = declare_dependency(
  link_with: static_library(
    'secrets', secrets_sources, builtin_rules,
    cpp_pch: '../precompiled/secrets.hpp',
    dependencies: secrets_dependencies,
    kwargs: above_api,
  ),
  dependencies: secrets_dependencies,
)
