subjects += {'commit': {
  'sources': ['calls_test.cpp', 'faults_test.cpp', 'known_answers_test.cpp', 'properties_test.cpp'],
  'runs': [
    {'suite': 'commit_large_answers', 'on': usual + ['cpu-plain', 'gpu-plain'], 'tier': 'long'},
    {'suite': 'commit_large_answers', 'on': ['cuda-only'], 'env': {'STANDIN_MEMORY_MIB': '6144'}, 'tier': 'long'},
    {'suite': 'commit_calls', 'on': usual},
    {'suite': 'commit_clients_memory'},
    {'suite': 'commit_verifying', 'driverless': true},
    {'suite': 'commit_faults', 'on': ['cpu', 'gpu']},
    {'suite': 'commit_memory', 'on': ['cpu'], 'tier': 'long'},
  ],
}}
