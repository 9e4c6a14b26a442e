subjects += {'trace': {
  'sources': ['global_test.cpp', 'trace_test.cpp'],
  'families': ['trace', 'trace_global'],
  'runs': [{'suite': 'trace_global_samples'}, {'suite': 'trace_global_sums', 'on': ['cpu', 'gpu']}],
}}
