folders += {'post': files(
  'api.cpp', 'arguments.cpp', 'device.cpp', 'family.cpp', 'recovery.cpp', 'reference.cpp',
  'tuning.cpp',
  'checks/checked_engine.cpp', 'checks/inspector.cpp', 'checks/stretch.cpp',
  'plan/compare_drivers.cpp', 'plan/plan.cpp', 'plan/planner.cpp', 'plan/shapes.cpp',
  'plan/tuner.cpp',
)}
