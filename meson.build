project(
  'kiln', 'cpp',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['b_pch=false', 'cpp_std=c++20', 'buildtype=release', 'warning_level=3'],
)

# The families of kernels. Each is a folder of this name in cl/, lib/ and test/, and the rest of the
# build follows from this table. docs/internals/new-family.md shows how to add one.
#
# A family's programs are NAME_cpu.cl and NAME_gpu.cl, and the second also compiles as CUDA. One that
# has others lists its `programs`, and names its `cuda` source in cuda/.
families = {
  'post': {'programs': ['romix_lane', 'romix_quad', 'romix_rows', 'romix_words'], 'cuda': 'scrypt.cu'},
  'optim': {},
  'scan': {},
  'trace': {},
  'trace/global': {},
  'commit': {},
}

# A family within another's folder shares that one's meson.build and family.hpp.
family_folders = []
foreach folder, family : families
  family_folders += folder.contains('/') ? [] : folder
endforeach

fs = import('fs')
cpp = meson.get_compiler('cpp')
system = host_machine.system()
add_project_arguments(
  cpp.get_supported_arguments('-Wconversion', '-Wno-sign-conversion', '-Wshadow'), language: 'cpp',
)
# In a unity build, GCC takes a source file for a header.
add_project_arguments(cpp.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')
# Before LLVM 20, libc++ keeps std::jthread behind this.
if cpp.get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
  add_project_arguments(cpp.get_supported_arguments('-fexperimental-library'), language: 'cpp')
endif
# Clang warns of a call within libstdc++ 12's own std::stable_sort.
if cpp.get_id() == 'clang' and cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>') == '12'
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif
# A DLL or a program should run without the compiler's own DLLs.
if system == 'windows'
  add_project_link_arguments('-static', language: 'cpp')
endif

# The system's packages come first, and then the wraps in subprojects/.
fmt = dependency('fmt', version: '>=9', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
sodium = dependency('libsodium', include_type: 'system')
threads = dependency('threads')

if system == 'windows'
  subdir('packaging/windows')
elif system == 'darwin'
  opencl_loader = dependency('appleframeworks', modules: 'OpenCL')
else
  opencl_loader = dependency('OpenCL', include_type: 'system')
endif
opencl_headers = []
foreach header, name : {'CL/cl.h': 'OpenCL-Headers', 'CL/opencl.hpp': 'OpenCL-CLHPP'}
  if not cpp.has_header(header, dependencies: opencl_loader) or get_option('wrap_mode') == 'forcefallback'
    opencl_headers += dependency(name, include_type: 'system')
  endif
endforeach
opencl = declare_dependency(dependencies: [opencl_headers, opencl_loader])

public_headers = include_directories('include')
# The project's root is for the headers in cl/.
private_headers = include_directories('lib', '.')

# Installed files find one another by relative paths, so a prefix may move.
origin = system == 'darwin' ? '@loader_path' : '$ORIGIN'
to_prefix = {}
foreach folder : ['bindir', 'libdir']
  path = '.'
  foreach component : get_option(folder).split('/')
    path = path == '.' ? '..' : path / '..'
  endforeach
  to_prefix += {folder: fs.is_absolute(get_option(folder)) ? get_option('prefix') : path}
endforeach

embed = executable(
  'embed', 'tools/embed/embed.cpp', native: true, override_options: 'cpp_std=c++20',
)

subdir('cl')
subdir('cuda')
subdir('lib')
if get_option('tools')
  subdir('tools')
endif
subdir('packaging')
if get_option('python_package')
  subdir('bindings/python')
endif
# The tests run the tools too.
if get_option('tests') and get_option('tools') and not meson.is_subproject()
  subdir('test')
endif
