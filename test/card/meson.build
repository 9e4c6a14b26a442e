# test-card is the one program that `tools/dev bundle --tests` takes, so it has every family's suites.
subjects += {'card': {
  'sources': ['large_buffer_test.cpp'],
  'borrows': family_folders,
  'runs': [
    {'suite': 'check_card', 'script': files('check_card_test.sh')},
    {'suite': 'large_buffer', 'on': ['gpu'], 'env': discrete + {'POCL_MEMORY_LIMIT': '20'}, 'tier': 'long', 'alone': true},
    {'suite': 'large_buffer', 'on': ['cuda-only'], 'env': {'STANDIN_MEMORY_MIB': '6144'}, 'tier': 'long', 'alone': true},
  ],
}}
