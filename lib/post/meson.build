folders += {'post': files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'engine.cpp', 'family.cpp', 'host_engine.cpp',
  'keccak.cpp', 'packing.cpp', 'reference.cpp', 'runner.cpp', 'scratch.cpp',
  'starter.cpp',
  'checks/checked_engine.cpp', 'checks/inspector.cpp', 'checks/stretch.cpp',
  'plan/compare_drivers.cpp', 'plan/pace.cpp', 'plan/plan.cpp', 'plan/program_order.cpp',
  'plan/programs.cpp', 'plan/shapes.cpp', 'plan/tuner.cpp', 'plan/tuning.cpp',
)}
