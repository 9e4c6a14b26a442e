# Each folder adds its sources to the first, and to the second what needs flags of its own.
folders = {}
compiled_apart = []
foreach folder : ['core', 'runtime', 'koalabear', 'postdata'] + family_folders
  subdir(folder)
endforeach

arguments = ['-DKILN_BUILDING', '-DKILN_VERSION="@0@"'.format(meson.project_version())]
# A fused multiply-add would make the host's floats differ from the devices'.
arguments += cpp.get_supported_arguments('-ffp-contract=off')
# These change no result, and let loops with a square root or a choice be vectorised.
arguments += cpp.get_supported_arguments('-fno-math-errno', '-fno-trapping-math')
dependencies = [fmt, json, opencl, os, sodium, threads, have_cuda ? cuda_headers : []]

options = {
  'cpp_args': arguments,
  'dependencies': dependencies,
  'include_directories': [private_headers, public_headers],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

parts = compiled_apart
foreach folder, sources : folders
  # The header takes seconds to precompile, so it pays only where many files include it.
  pays = sources.length() > 6 and get_option('unity') == 'off'
  parts += static_library(folder, sources, cpp_pch: pays ? 'precompiled/library.hpp' : [], kwargs: options)
endforeach

family_headers = []
family_objects = []
foreach folder : family_folders
  family_headers += '#include "@0@/family.hpp"'.format(folder)
endforeach
foreach folder, family : families
  family_objects += '&@0@::kFamily'.format(folder.replace('/', '::'))
endforeach
configure_file(
  input: 'families.hpp.in',
  output: 'families.hpp',
  configuration: {'HEADERS': '\n'.join(family_headers), 'FAMILIES': ', '.join(family_objects)},
)

# Tests of the internals link this; everything else links the shared library.
internals = static_library(
  'kiln-internals', 'families.cpp', embedded_kernels,
  link_whole: parts,
  kwargs: options,
)

# Hidden visibility alone would still export the standard library's templates.
export_only_c = []
if system == 'darwin'
  export_only_c = ['-Wl,-unexported_symbol,__Z*']
elif system != 'windows'
  export_only_c = ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
endif
shared = {'link_args': export_only_c, 'link_depends': 'exports.map', 'install': true}
if system == 'windows'
  shared += {'name_prefix': ''}
else
  shared += {'install_rpath': origin}
endif

libkiln = shared_library(
  'kiln',
  link_whole: internals,
  dependencies: dependencies,
  kwargs: shared + (system == 'windows' ? {} : {'version': meson.project_version(), 'soversion': 0}),
)
install_subdir('../include', install_dir: get_option('includedir'), strip_directory: true)

kiln = declare_dependency(link_with: libkiln, include_directories: public_headers)
meson.override_dependency('kiln', kiln)

drop_in = shared + {
  'dependencies': [kiln, os, threads],
  'include_directories': private_headers,
  'gnu_symbol_visibility': 'inlineshidden',
}

libgpu_setup = shared_library(
  'gpu-setup', 'compat/gpu_setup.cpp', cpp_args: '-DKILN_BUILDING_GPU_SETUP', kwargs: drop_in,
)

# kiln-post numbers GPUs in the same way, when it takes postcli's flags.
gpu_numbers = static_library(
  'gpu-numbers', 'compat/gpu_numbers.cpp',
  dependencies: [kiln.partial_dependency(includes: true), fmt],
  include_directories: private_headers,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

libpost = shared_library(
  'kiln-libpost', 'compat/libpost.cpp', link_with: gpu_numbers, cpp_args: '-DKILN_BUILDING_LIBPOST', kwargs: drop_in,
)

# These two are no part of the shared library. What links them chooses which copy of it they call.
if get_option('tools') or get_option('python_package')
  above_api = {
    'include_directories': [private_headers, public_headers],
    'gnu_symbol_visibility': 'inlineshidden',
    'pic': true,
  }
  subdir('reading')
  subdir('secrets')
endif
