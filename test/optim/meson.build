subjects += {'optim': {
  'sources': [
    'calls_test.cpp', 'known_answers_test.cpp', 'model.cpp', 'properties_test.cpp', 'resting_test.cpp',
    'signals_test.cpp', 'small_state_test.cpp',
  ],
  'runs': [
    {'suite': 'optim_known_answers', 'on': ['host-wrapped', 'gpu-wrapped']},
    {'suite': 'optim_properties', 'on': ['cuda-only'], 'env': {'STANDIN_MEMORY_MIB': '1024'}},
    {'suite': 'optim_launches', 'on': usual},
    {'suite': 'optim_geometry', 'on': ['cpu'], 'env': {'POCL_MAX_PTHREAD_COUNT': '1'}},
    {'suite': 'optim_geometry', 'on': ['gpu'], 'env': {'POCL_MAX_WORK_GROUP_SIZE': '32'}},
    {'suite': 'optim_calls', 'on': usual},
    {'suite': 'optim_resting', 'on': usual + ['cuda-only']},
    {'suite': 'optim_signals', 'on': usual + ['gpu-wrapped', 'cuda-only']},
    {'suite': 'optim_small_state', 'on': usual + ['cuda-only']},
    {'suite': 'optim_beyond_32_bits', 'on': usual, 'env': {'POCL_MEMORY_LIMIT': '20'}, 'tier': 'long', 'alone': true},
  ],
}}
