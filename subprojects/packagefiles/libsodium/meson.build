# Only the portable code behind what Kiln calls, and behind sodium_init.
project('libsodium', 'c', version: '1.0.18', default_options: 'warning_level=0')

sources = []
foreach folder, names : {
  'crypto_core': ['ed25519/ref10/ed25519_ref10', 'salsa/ref/core_salsa_ref'],
  'crypto_generichash': [
    'crypto_generichash', 'blake2b/ref/blake2b-compress-ref', 'blake2b/ref/blake2b-ref',
    'blake2b/ref/generichash_blake2b',
  ],
  'crypto_hash': ['sha256/cp/hash_sha256_cp', 'sha512/cp/hash_sha512_cp'],
  'crypto_onetimeauth': ['poly1305/onetimeauth_poly1305', 'poly1305/donna/poly1305_donna'],
  'crypto_pwhash': [
    'crypto_pwhash', 'argon2/argon2', 'argon2/argon2-core', 'argon2/argon2-encoding',
    'argon2/argon2-fill-block-ref', 'argon2/blake2b-long', 'argon2/pwhash_argon2i',
    'argon2/pwhash_argon2id',
  ],
  'crypto_scalarmult': ['curve25519/scalarmult_curve25519', 'curve25519/ref10/x25519_ref10'],
  'crypto_sign': [
    'crypto_sign', 'ed25519/sign_ed25519', 'ed25519/ref10/keypair', 'ed25519/ref10/open',
    'ed25519/ref10/sign',
  ],
  'crypto_stream': [
    'chacha20/stream_chacha20', 'chacha20/ref/chacha20_ref', 'salsa20/stream_salsa20',
    'salsa20/ref/salsa20_ref',
  ],
  'crypto_verify': ['sodium/verify'],
  'randombytes': ['randombytes', 'sysrandom/randombytes_sysrandom'],
  'sodium': ['codecs', 'core', 'runtime', 'utils'],
}
  foreach name : names
    sources += 'src/libsodium' / folder / name + '.c'
  endforeach
endforeach

subdir('meson/sodium')
headers = include_directories('meson', 'src/libsodium/include', 'src/libsodium/include/sodium')
arguments = ['-DSODIUM_STATIC']

dep = declare_dependency(
  link_with: static_library(
    'sodium', sources,
    c_args: arguments + ['-DCONFIGURED=1', '-DHAVE_PTHREAD=1', '-fno-strict-aliasing', '-fwrapv'],
    dependencies: dependency('threads'),
    include_directories: headers,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  compile_args: arguments,
  include_directories: headers,
)
