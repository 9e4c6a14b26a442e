stubs = []
foreach folder, image : cuda_shapes
  name = folder.underscorify()
  stubs += custom_target(
    # The image is rebuilt whenever a file of the shape changes.
    input: [meson.project_source_root() / 'cl' / folder / fs.name(folder) + '_gpu.cl', image],
    output: 'kernels_@0@.cpp'.format(name),
    capture: true,
    command: [find_program('stub.py'), name, '@INPUT0@'],
  )
endforeach

# In a folder of its own, which a test puts on the library path to have a card.
# Sanitizers cannot follow Debian's Boost.Context from one stack to another.
standin_driver = shared_library(
  'cuda', 'cuda_driver.cpp', 'cuda_threads.cpp', 'memory.cpp', 'streams.cpp',
  'kernels_labels.cpp', stubs, trace_layouts,
  # Kernels follow OpenCL C's rules for conversions, and need IEEE's for floats.
  cpp_args: [
    '-fno-strict-aliasing', '-ffp-contract=off', '-Wno-conversion', '-Wno-extra',
    '-Wno-pedantic', '-Wno-sign-compare', '-Wno-unknown-pragmas', '-Wno-unused-parameter',
  ],
  # Kernels have names such as `check`, which nothing else in the process may take or get.
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  dependencies: [cuda_headers, dependency('boost', modules: 'context', include_type: 'system')],
  include_directories: [test_headers, private_headers],
  override_options: ['b_sanitize=none'],
  soversion: 1,
)
standin_folder = meson.current_build_dir()
