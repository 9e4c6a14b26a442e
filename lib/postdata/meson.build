folders += {'postdata': files(
  'api.cpp',
  'commands/crash_recovery.cpp', 'commands/init.cpp', 'commands/merge.cpp', 'commands/nonce.cpp',
  'commands/parameters.cpp', 'commands/repair.cpp', 'commands/reset.cpp', 'commands/task.cpp',
  'commands/verify.cpp',
  'format/identity.cpp', 'format/layout.cpp', 'format/metadata.cpp',
  'pool/device_pool.cpp', 'pool/progress.cpp', 'pool/selection.cpp',
  'storage/directory.cpp', 'storage/lock.cpp', 'storage/writer.cpp',
)}
