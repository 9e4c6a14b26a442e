/* libkiln-libpost: the part of post-rs's C ABI that initialises and verifies data, on top of Kiln.
 * See docs/migrating.md. */
#ifndef KILN_LIBPOST_H
#define KILN_LIBPOST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(KILN_BUILDING_LIBPOST)
#define KILN_LIBPOST_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KILN_LIBPOST_API __attribute__((visibility("default")))
#else
#define KILN_LIBPOST_API
#endif

#define CPU_PROVIDER_ID 4294967295U

typedef enum {
  InitializeResult_Ok = 0,
  InitializeResult_OkNonceNotFound = 1,
  InitializeResult_InvalidLabelsRange = 2,
  InitializeResult_Error = 3,
  InitializeResult_InvalidArgument = 4,
  InitializeResult_FailedToGetProviders = 5
} InitializeResult;

typedef enum { DeviceClass_CPU = 1, DeviceClass_GPU = 2 } DeviceClass;

typedef struct {
  char name[64];
  uint32_t id;
  DeviceClass class_;
} Provider;

/* The list has the GPUs, numbered from 0, and last the CPU. A short array gets the first ones. */
KILN_LIBPOST_API uintptr_t get_providers_count(void);
KILN_LIBPOST_API InitializeResult get_providers(Provider* out, uintptr_t out_len);

typedef struct Initializer Initializer;

/* Both pointers give 32 bytes; without a difficulty there is no search. NULL on any failure. */
KILN_LIBPOST_API Initializer* new_initializer(uint32_t provider_id, uintptr_t n,
                                              const uint8_t* commitment,
                                              const uint8_t* vrf_difficulty);
KILN_LIBPOST_API void free_initializer(Initializer* initializer);

/* Writes the 16-byte labels from start to end, both included. `out_nonce` may be NULL; otherwise it
 * gets the index with the smallest qualifying hash, or the result is OkNonceNotFound. */
KILN_LIBPOST_API InitializeResult initialize(Initializer* initializer, uint64_t start, uint64_t end,
                                             uint8_t* out_buffer, uint64_t* out_nonce);

typedef struct {
  uintptr_t n, r, p;
} ScryptParams;

typedef enum {
  VerifyPosResult_Ok = 0,
  VerifyPosResult_Invalid = 1,
  VerifyPosResult_InvalidArgument = 2,
  VerifyPosResult_Failed = 3
} VerifyPosResult_Tag;

typedef struct {
  uintptr_t file;
  uint64_t offset; /* in bytes */
} VerifyPosResult_Invalid_Body;

typedef struct {
  VerifyPosResult_Tag tag;
  VerifyPosResult_Invalid_Body invalid;
} VerifyPosResult;

/* `fraction` is a percentage. The files' bounds are included, and NULL means the first or last. */
KILN_LIBPOST_API VerifyPosResult verify_pos(const char* datadir, const uint32_t* from_file,
                                            const uint32_t* to_file, double fraction,
                                            ScryptParams scrypt);

typedef uintptr_t Level;
enum { Level_Error = 1, Level_Warn = 2, Level_Info = 3, Level_Debug = 4, Level_Trace = 5 };

typedef struct {
  const char* ptr;
  uintptr_t len;
} StringView;

typedef struct {
  Level level;
  StringView message;
  StringView module_path;
  StringView file;
  int64_t line;
} ExternCRecord;

/* Only the first call counts, and later ones return 1. The original library gets it too. */
KILN_LIBPOST_API int32_t set_logging_callback(Level level, void (*callback)(const ExternCRecord*));

#ifdef __cplusplus
}
#endif

#endif
