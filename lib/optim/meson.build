folders += {'optim': files(
  'api.cpp', 'arguments.cpp', 'decision.cpp', 'device.cpp', 'family.cpp', 'launches.cpp', 'optimizer.cpp',
  'reference.cpp',
)}
