import('pkgconfig').generate(
  name: 'kiln',
  description: 'Portable compute kernels: scrypt labels, AdamW, regex scanning, and SP1 traces and commitments',
  libraries: ['-L${libdir}', '-lkiln'],
)

if system == 'windows'
  library = get_option('bindir') / fs.name(libkiln.full_path())
  import_library = get_option('libdir') / 'kiln.dll.a'
else
  library = get_option('libdir') / fs.name(libkiln.full_path())
  import_library = ''
endif
foreach name : ['kiln-config.cmake', 'kiln-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'prefix': '../..' / to_prefix['libdir'],
      'includedir': get_option('includedir'),
      'library': library,
      'import_library': import_library,
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/kiln',
  )
endforeach

if get_option('tools')
  install_man(
    '../docs/man/kiln-bench.1', '../docs/man/kiln-info.1', '../docs/man/kiln-post.1',
    '../docs/man/kiln-scan.1', '../docs/man/kiln-secrets.1',
    mpi.found() ? '../docs/man/kiln-post-mpi.1' : [],
  )
endif
install_data('../CHANGELOG.md', '../LICENSE', install_dir: get_option('datadir') / 'doc/kiln')
