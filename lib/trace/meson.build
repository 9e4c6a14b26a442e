folders += {'trace': files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'family.cpp', 'feed.cpp', 'poseidon2.cpp', 'reference.cpp',
  'table.cpp',
  'global/curve.cpp', 'global/device.cpp', 'global/family.cpp', 'global/reference.cpp',
  'global/septic.cpp',
)}
