if not get_option('python_package')
  subdir_done()
endif

pytest = [meson.project_build_root(), python.full_path()]

subjects += {'python': {
  'needs': python_package,
  'runs': [
    {'suite': 'python package', 'script': files('run.sh'), 'args': [pytest, files('test_package.py')]},
    {'suite': 'python commands', 'script': files('run.sh'), 'args': [pytest, files('test_commands.py')]},
    {'suite': 'python cuda', 'script': files('run.sh'), 'args': [pytest, files('test_cuda.py')], 'cuda': true, 'env': no_opencl},
    {'suite': 'python adamw', 'script': files('run.sh'), 'args': [pytest, files('test_adamw.py')], 'tier': 'full'},
  ],
}}
