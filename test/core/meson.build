subjects += {'core': {
  'sources': ['core_test.cpp', 'os_test.cpp', 'released_test.cpp'],
  'dependencies': tool_os,
  'runs': [
    {'suite': 'core', 'driverless': true},
    {'suite': 'core_released', 'driverless': true},
    {'suite': 'os', 'driverless': true},
  ],
}}
