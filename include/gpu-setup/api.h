/* libgpu-setup: gpu-post's ABI on top of Kiln. docs/migrating.md says what Kiln adds to it. */
#ifndef KILN_GPU_SETUP_API_H
#define KILN_GPU_SETUP_API_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(KILN_BUILDING_GPU_SETUP)
#define SPACEMESHAPI __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define SPACEMESHAPI __attribute__((visibility("default")))
#else
#define SPACEMESHAPI
#endif

#define SPACEMESH_API_POW_SOLUTION_FOUND 1
#define SPACEMESH_API_ERROR_NONE 0
#define SPACEMESH_API_ERROR (-1)
#define SPACEMESH_API_ERROR_TIMEOUT (-2)
#define SPACEMESH_API_ERROR_ALREADY (-3)
#define SPACEMESH_API_ERROR_CANCELED (-4)
#define SPACEMESH_API_ERROR_NO_COMPUTE_OPTIONS (-5)
#define SPACEMESH_API_ERROR_INVALID_PARAMETER (-6)
#define SPACEMESH_API_ERROR_INVALID_PROVIDER_ID (-7)

#define SPACEMESH_API_COMPUTE_LEAFS 0x0001
#define SPACEMESH_API_COMPUTE_POW 0x0002
#define SPACEMESH_API_THROTTLED_MODE 0x8000 /* work half of the time */

typedef enum {
  COMPUTE_API_CLASS_UNSPECIFIED = 0,
  COMPUTE_API_CLASS_CPU = 1,
  COMPUTE_API_CLASS_CUDA = 2,
  COMPUTE_API_CLASS_VULKAN = 3,
  COMPUTE_API_CLASS_OPENCL = 4
} ComputeApiClass;

typedef struct {
  uint32_t id; /* from 1; the CPU is last */
  char model[256];
  ComputeApiClass compute_api;
} PostComputeProvider;

/* Labels of `label_bits` for start to end, both included, and the lowest position in that range
 * whose hash is below D (UINT64_MAX if none is). id, salt and D have 32 bytes; R and P must be 1.
 * The last three pointers may be null. Calls on one provider queue. */
SPACEMESHAPI int scryptPositions(uint32_t provider_id, const uint8_t* id, uint64_t start,
                                 uint64_t end, uint32_t label_bits, const uint8_t* salt,
                                 uint32_t options, uint8_t* out, uint32_t N, uint32_t R, uint32_t P,
                                 const uint8_t* D, uint64_t* solution_index,
                                 uint64_t* hashes_computed, uint64_t* hashes_per_second);

/* Cancels every running call, and waits for them. Each leaves hashes_computed valid labels. */
SPACEMESHAPI int stop(uint32_t timeout_ms);
SPACEMESHAPI int spacemesh_api_stop_inprogress(void);

/* Returns the entries written, or with a null pointer the number that there are. */
SPACEMESHAPI int spacemesh_api_get_providers(PostComputeProvider* providers, int capacity);

/* The log goes to standard error, and is off by default. */
SPACEMESHAPI void spacemesh_api_logging(int enable);

/* Frees the devices. A later call starts afresh. */
SPACEMESHAPI void spacemesh_api_shutdown(void);

/* Writes the 32-byte hashes of positions 0 to 127 at N = 512, and returns 128. `key` is id, eight
 * ignored bytes and salt. Returns -1 for an unknown provider, as does the next. */
SPACEMESHAPI int64_t unit_test_hash(uint32_t provider_id, uint8_t* key, uint8_t* hashes);

/* Packs `count` 32-byte hashes as labels, and returns the bytes written. */
SPACEMESHAPI int64_t unit_test_bit_stream(uint32_t provider_id, uint8_t* hashes, uint64_t count,
                                          uint8_t* output, uint32_t label_bits);

#ifdef __cplusplus
}
#endif

#endif
