folders += {'runtime': files(
  'api.cpp', 'backend.cpp', 'context.cpp',
  'devices/diagnostics.cpp', 'devices/drivers.cpp', 'devices/free_memory.cpp', 'devices/lineup.cpp',
  'devices/pocl_cache.cpp', 'devices/provider.cpp', 'devices/selection.cpp', 'devices/vendors.cpp',
  'faults/calls.cpp', 'faults/health.cpp', 'faults/ledger.cpp',
  'opencl/backend.cpp', 'opencl/commands.cpp', 'opencl/discovery.cpp', 'opencl/interop.cpp',
  'opencl/memory.cpp', 'opencl/program.cpp',
  'programs/cache.cpp', 'programs/choice.cpp', 'programs/crash_guard.cpp', 'programs/family.cpp',
  'programs/long_loop.cpp', 'programs/program.cpp', 'programs/starter.cpp',
  'work/buffer.cpp', 'work/downloads.cpp', 'work/in_flight.cpp', 'work/memory_view.cpp',
  'work/pinned.cpp', 'work/queue.cpp', 'work/side_queue.cpp', 'work/slabs.cpp',
  'work/staging.cpp', 'work/uploads.cpp', 'work/workspace.cpp',
)}

if have_cuda
  folders += {'cuda': files('cuda/backend.cpp', 'cuda/discovery.cpp', 'cuda/driver.cpp', 'cuda/interop.cpp')}
else
  folders += {'cuda': files('cuda/disabled.cpp')}
endif
