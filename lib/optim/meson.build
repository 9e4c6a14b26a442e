folders += {'optim': files(
  'api.cpp', 'arguments.cpp', 'codes.cpp', 'decision.cpp', 'device.cpp', 'family.cpp', 'launches.cpp', 'optimizer.cpp',
  'reference.cpp', 'self_test.cpp', 'update.cpp',
)}
