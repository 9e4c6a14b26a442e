subjects += {'secrets': {
  'sources': [
    'archives_test.cpp', 'decoding_test.cpp', 'git_test.cpp', 'known_test.cpp', 'reports_test.cpp',
    'rules_test.cpp', 'sources_test.cpp',
  ],
  'dependencies': [libarchive, os, sodium],
  'links': libkiln,
  'needs': kiln_secrets,
  'runs': [
    {'suite': 'secrets_config'},
    {'suite': 'secrets_rules', 'on': ['cpu', 'host'], 'driverless': false},
    {'suite': 'secrets_files', 'on': ['cpu']},
    {'suite': 'secrets_files', 'on': ['host'], 'driverless': false, 'tier': 'full'},
    {'suite': 'secrets_decoding', 'on': ['cpu', 'host'], 'driverless': false},
    {'suite': 'secrets_archives'},
    {'suite': 'secrets_known'},
    {'suite': 'secrets_beside_a_card'},
    {'suite': 'secrets_git'},
    {'suite': 'secrets_reports'},
    {'suite': 'secrets_memory', 'sanitizable': false, 'tier': 'full'},
  ],
}}
