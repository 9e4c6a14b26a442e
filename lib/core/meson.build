subdir('os')

folders += {'core': files(
  'abi.cpp', 'control.cpp', 'forks.cpp', 'log.cpp', 'parallel.cpp',
)}
