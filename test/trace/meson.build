subjects += {'trace': {
  'sources': ['global_test.cpp', 'trace_test.cpp'],
  'runs': [{'suite': 'trace_global_samples'}, {'suite': 'trace_global_sums', 'on': ['cpu', 'gpu']}],
}}
