folders += {'trace': files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'family.cpp', 'poseidon2.cpp', 'reference.cpp',
  'runner.cpp', 'samples.cpp',  'table.cpp',
  'global/curve.cpp', 'global/device.cpp', 'global/reference.cpp', 'global/family.cpp',
  'global/septic.cpp',
)}
