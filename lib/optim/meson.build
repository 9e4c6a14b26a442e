folders += {'optim': files(
  'api.cpp', 'arguments.cpp', 'decision.cpp', 'device.cpp', 'family.cpp', 'known_tensor.cpp',
  'optimizer.cpp', 'reference.cpp', 'runner.cpp',
)}
