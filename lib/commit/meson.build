folders += {'commit': files(
  'api.cpp', 'arguments.cpp', 'calls.cpp', 'device.cpp', 'family.cpp', 'hashing.cpp', 'job.cpp',
  'reference.cpp',
)}
