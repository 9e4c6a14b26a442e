# Only on Linux do the tools preload it.
opencl_shim = build_target(
  'opencl-shim', 'opencl_breakdown.cpp', 'opencl_compiler.cpp', 'opencl_disguise.cpp',
  'opencl_faults.cpp',
  target_type: all_tests ? 'shared_library' : 'static_library',
  cpp_args: '-DCL_TARGET_OPENCL_VERSION=120',
  dependencies: [opencl, os],
  include_directories: [test_headers, private_headers],
)

all_shims = [opencl_shim]
if not all_tests
  subdir_done()
endif

io_shim = shared_module('io-shim', 'io_faults.cpp', dependencies: os, include_directories: test_headers)
threads_shim = shared_module('threads-shim', 'thread_limit.cpp', dependencies: os, include_directories: test_headers)
avx512_shim = shared_module('avx512-shim', 'llvm_avx512.cpp', dependencies: os)

all_shims += [io_shim, threads_shim]

if have_cuda
  subdir('standin')
  all_shims += standin_driver
endif
