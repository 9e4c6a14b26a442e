subjects += {'postdata': {
  'sources': [
    'devices_test.cpp', 'format_test.cpp', 'init_test.cpp', 'mishaps_test.cpp', 'verify_test.cpp',
  ],
  'runs': [
    {'suite': 'postdata_format', 'driverless': true},
    {'suite': 'postdata_init', 'driverless': true},
    {'suite': 'postdata_verify', 'driverless': true},
    {'suite': 'postdata_merge', 'driverless': true},
    {'suite': 'postdata_mishaps', 'driverless': true},
    {'suite': 'postdata_devices', 'env': two_devices},
  ],
}}
