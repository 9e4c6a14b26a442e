subjects += {'core': {
  'sources': ['core_test.cpp', 'os_test.cpp', 'released_test.cpp'],
  'runs': [
    {'suite': 'core', 'driverless': true},
    {'suite': 'core_released', 'driverless': true},
    {'suite': 'os', 'driverless': true},
  ],
}}
