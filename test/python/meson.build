if not get_option('python_package')
  subdir_done()
endif

pytest = [meson.project_build_root(), python.full_path()]

subjects += {'python': {
  'needs': python_package,
  'runs': [
    {'suite': 'python package', 'script': files('run.sh'), 'args': [pytest, files('test_package.py')]},
    {'suite': 'python scan', 'script': files('run.sh'), 'args': [pytest, files('test_scan.py', 'test_scan_recipes.py')]},
    {'suite': 'python secrets', 'script': files('run.sh'), 'args': [pytest, files('test_secrets.py')]},
    {'suite': 'python commit', 'script': files('run.sh'), 'args': [pytest, files('test_commit.py')]},
    {'suite': 'python commands', 'script': files('run.sh'), 'args': [pytest, files('test_commands.py')]},
    {'suite': 'python cuda', 'script': files('run.sh'), 'args': [pytest, files('test_cuda.py')], 'cuda': true, 'env': no_opencl},
    {
      'suite': 'python adamw', 'script': files('run.sh'), 'tier': 'full',
      'args': [pytest, files('test_adamw.py', 'test_adamw_state.py', 'test_adamw_tensors.py')],
    },
    {'suite': 'python ranks', 'script': files('run.sh'), 'args': [pytest, files('test_adamw_ranks.py')], 'tier': 'full'},
    {'suite': 'python recipes', 'script': files('run.sh'), 'args': [pytest, files('test_adamw_recipes.py')], 'tier': 'full'},
  ],
}}
