folders += {'post': files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'family.cpp', 'host_engine.cpp', 'keccak.cpp',
  'packing.cpp', 'recovery.cpp', 'reference.cpp', 'runner.cpp', 'scratch.cpp', 'tuning.cpp',
  'checks/checked_engine.cpp', 'checks/inspector.cpp', 'checks/stretch.cpp',
  'plan/compare_drivers.cpp', 'plan/plan.cpp', 'plan/planner.cpp', 'plan/programs.cpp',
  'plan/shapes.cpp', 'plan/tuned_plan.cpp', 'plan/tuner.cpp',
)}
