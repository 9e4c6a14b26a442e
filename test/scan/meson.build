subjects += {'scan': {
  'sources': [
    'cache_test.cpp', 'calls_test.cpp', 'differential_test.cpp', 'faults_test.cpp', 'scanning.cpp',
    'spans_test.cpp', 'utf8_test.cpp',
    # It comes last, since the public classes make the name `scan` ambiguous.
    'router_test.cpp',
  ],
  'runs': [
    {'suite': 'scan_properties', 'on': ['cuda-only', 'cpu-plain', 'gpu-plain'], 'tier': 'long'},
    {'suite': 'scan_utf8', 'on': usual},
    {'suite': 'scan_utf8', 'on': ['cuda-only'], 'tier': 'long'},
    {'suite': 'scan_unicode_tables', 'driverless': true},
    {'suite': 'scan_spans', 'driverless': true},
    {'suite': 'scan_cache'},
    {'suite': 'scan_router', 'cuda': true},
    {'suite': 'scan_syntax', 'driverless': true},
    {'suite': 'scan_refusals', 'driverless': true},
    {'suite': 'scan_limits', 'driverless': true},
    {'suite': 'scan_calls', 'on': usual},
    {'suite': 'scan_faults', 'on': ['cpu', 'gpu']},
    {'suite': 'scan_residency', 'on': ['cpu', 'gpu']},
  ],
}}
