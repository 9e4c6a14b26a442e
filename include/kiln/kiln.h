/* Kiln's core: statuses, providers, contexts, buffers and job control.
 *
 * Conventions for every Kiln header:
 * - A call that can fail returns a kiln_status, and kiln_last_error() then says why.
 * - A struct starts with its own size. Zero it, set struct_size to sizeof, and fill in what you
 *   need: zero and NULL mean "the default". Later releases only append fields.
 * - Kiln keeps no pointer that it is given beyond the call, unless the field says so. That holds
 *   for a call that fails too, even if the device hangs.
 * - Handles may be destroyed in any order: each keeps alive what it was made from.
 * - Every function may be called from any thread. Callbacks must not throw or jump out.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(KILN_BUILDING)
#define KILN_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KILN_API __attribute__((visibility("default")))
#else
#define KILN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Enumerations travel as 32-bit integers, so that a value from a later release is still legal. */
typedef int32_t kiln_status;
enum {
  KILN_OK = 0,
  KILN_ERROR_INVALID_ARGUMENT = 1,
  KILN_ERROR_UNKNOWN_PROVIDER = 2,
  KILN_ERROR_OUT_OF_MEMORY = 3,
  KILN_ERROR_BUILD = 4,  /* the driver refused a kernel; the message has its log */
  KILN_ERROR_DEVICE = 5, /* the driver failed, or the device gave wrong results */
  KILN_ERROR_CANCELLED = 6,
  KILN_ERROR_IO = 7,
  KILN_ERROR_MISMATCH = 8, /* stored data has other parameters, or an opening is false */
  KILN_ERROR_DAMAGED = 9,  /* stored data is wrong, missing or unreadable */
  KILN_ERROR_BUSY = 10,    /* another job holds the resource */
  KILN_ERROR_INTERNAL = 11,
  KILN_ERROR_NOT_FINITE = 12,  /* gradients hold a NaN or an infinity */
  KILN_ERROR_DRIVER_CRASH = 13 /* the driver would end the process; use another provider */
};

/* "MAJOR.MINOR.PATCH". */
KILN_API const char* kiln_version(void);

/* Cause and remedy of this thread's latest failed call; valid until its next one. Never NULL. */
KILN_API const char* kiln_last_error(void);

/* Providers. Discovery runs once a process; the strings it returns live as long as the library. */

enum { KILN_API_HOST = 0, KILN_API_OPENCL = 1, KILN_API_CUDA = 2 };
enum { KILN_TYPE_CPU = 0, KILN_TYPE_GPU = 1, KILN_TYPE_OTHER = 2 };

typedef struct kiln_provider_info {
  size_t struct_size;
  uint32_t id;
  uint32_t api;  /* KILN_API_*; a GPU that both APIs reach is KILN_API_OPENCL */
  uint32_t type; /* KILN_TYPE_* */
  uint32_t compute_units;
  uint32_t is_default;
  uint32_t has_cuda;
  uint64_t memory_bytes;
  uint64_t max_allocation_bytes;
  const char* name;
  const char* vendor;        /* this and the rest are "" when unknown */
  const char* platform;      /* the OpenCL platform's name */
  const char* driver;        /* the driver's version */
  const char* uuid;          /* 32 hex digits */
  const char* pci_address;   /* domain:bus:device.function */
  uint32_t has_exact_floats; /* denormals, and correctly rounded division and square root */
  uint32_t reserved;
  const char* board; /* the product's name, where `name` is only its chip's */
} kiln_provider_info;

/* Something that could have been a provider and is not. */
typedef struct kiln_unavailable_info {
  size_t struct_size;
  const char* name;
  const char* reason;
  const char* remedy;
  /* For an OpenCL GPU that was left out, so that others' numbering of GPUs can be followed. */
  uint32_t is_gpu;
  uint32_t gpus_before; /* how many of the providers that are GPUs come before it */
  const char* platform;
} kiln_unavailable_info;

/* Ids run from 0: GPUs first, then other OpenCL devices, and last the host, which always exists. */
KILN_API uint32_t kiln_provider_count(void);
/* The best GPU, else an OpenCL CPU, else the host; each through its fastest driver. */
KILN_API uint32_t kiln_provider_default(void);
KILN_API kiln_status kiln_provider_get(uint32_t id, kiln_provider_info* info);
/* A device that several drivers serve has an id for each. This gives the one to prefer: `id`
 * itself, or the same device's under a faster driver. kiln_post_compare_drivers measures which that
 * is; until then it is a guess. */
KILN_API kiln_status kiln_provider_fastest_driver(uint32_t id, uint32_t* fastest);

/* The providers that `names` stands for. `ids` must have room for kiln_provider_count().
 *
 *   names       stands for                                     after a failure, goes on with
 *   NULL or ""  the default provider                           any other, and last the host
 *   "gpu"       every GPU, the best first; an error if none    any GPU
 *   "cpu"       the processor's fastest driver, or the host    its other drivers, and the host
 *   "all"       every device, the best first, or else the host any other, and last the host
 *   "0,2"       those ids; "cpu" and "host" may be among them  only those
 */
KILN_API kiln_status kiln_provider_select(const char* names, uint32_t* ids, uint32_t* count);

KILN_API uint32_t kiln_unavailable_count(void);
KILN_API kiln_status kiln_unavailable_get(uint32_t index, kiln_unavailable_info* info);

/* Contexts. A context is one provider with its kernels and scratch memory. Threads may share it;
 * their calls take turns. */

enum { KILN_LOG_ERROR = 1, KILN_LOG_WARNING = 2, KILN_LOG_INFO = 3, KILN_LOG_DEBUG = 4 };

/* Receives every level, possibly on several threads at once. */
typedef void (*kiln_log_callback)(void* user_data, int32_t level, const char* message);

typedef struct kiln_control kiln_control;

typedef struct kiln_context_options {
  size_t struct_size;
  uint64_t memory_limit; /* most bytes of scratch for labels; 0 lets Kiln choose */
  const char* variant;   /* forces a kernel shape; NULL reads KILN_VARIANT */
  const char* cache_dir; /* NULL reads KILN_CACHE_DIR, then takes the platform's cache folder */
  kiln_log_callback log; /* NULL logs to standard error at the level in KILN_LOG, if that is set */
  void* log_user_data;   /* kept until the context is destroyed */
  /* Steers every call that computes on the context, beside a call's own control. The context keeps
   * it alive. Transfers and waits go on working after it is cancelled, so results can be saved. */
  kiln_control* control;
} kiln_context_options;

typedef struct kiln_context kiln_context;

/* `options` may be NULL. The device is opened at first use. */
KILN_API kiln_status kiln_context_create(uint32_t provider, const kiln_context_options* options,
                                         kiln_context** context);

/* A context on the first provider of kiln_provider_select, which goes on with the next when that
 * one cannot build its kernels, is faulty or lacks the memory. It logs a warning, and repeats the
 * call's work there. That holds for labels, and for scans, traces and commitments in host memory. A
 * job on a data directory shares its work among all of the selected providers. Buffers, the work on
 * them and the self-test stay with the first provider, whose failures are then errors. */
KILN_API kiln_status kiln_context_create_by_name(const char* names,
                                                 const kiln_context_options* options,
                                                 kiln_context** context);

/* The provider that such calls begin with now; UINT32_MAX after kiln_context_create_on_host. */
KILN_API kiln_status kiln_context_get_provider(kiln_context* context, uint32_t* provider);

/* Calls work(work_data) on each of your threads at once, and returns when all of them have. */
typedef void (*kiln_threads_callback)(void* user_data, void (*work)(void*), void* work_data);

/* A context on the host, for which no driver is looked for or loaded. With `threads`, AdamW and
 * clipping run on your pool, such as OpenMP's, and do not compete with it. `threads` and `options`
 * may be NULL; `user_data` is kept for as long as the context's handles are. */
KILN_API kiln_status kiln_context_create_on_host(kiln_threads_callback threads, void* user_data,
                                                 const kiln_context_options* options,
                                                 kiln_context** context);

/* No call on the context may be running. NULL is allowed, as in every *_destroy. */
KILN_API void kiln_context_destroy(kiln_context* context);

/* Calls that work on buffers queue that work, in order, and return. This waits for all of it, and
 * reports its failures and a device's faults. */
KILN_API kiln_status kiln_context_finish(kiln_context* context);

/* Runs every family's known answers. A wrong one gives KILN_ERROR_DEVICE. */
KILN_API kiln_status kiln_self_test(kiln_context* context);

/* Buffers: zero-filled memory on a context's provider. A transfer follows the work queued before
 * it, and has ended when the call returns. A buffer may be destroyed while work that uses it is
 * still queued. */

typedef struct kiln_buffer kiln_buffer;

KILN_API kiln_status kiln_buffer_create(kiln_context* context, uint64_t size, kiln_buffer** buffer);

/* Says that Kiln has finished with memory that you lent it. It runs once, inside a later call to
 * Kiln: when the buffer and all that was made from it are destroyed, and queued work is seen to be
 * done. If the device hangs on that work, it never runs. */
typedef void (*kiln_release_callback)(void* user_data);

/* A buffer that stands for `size` bytes of your own memory, with no copy. This is for the host and
 * for OpenCL CPUs; elsewhere it gives KILN_ERROR_INVALID_ARGUMENT. Leave the memory alone while
 * work on it is queued. If `read_only` is not 0, Kiln never writes it. `release` is not called if
 * this call fails. If it is NULL, destroying the buffer, or the last thing made from it, waits for
 * the work on the memory instead. */
KILN_API kiln_status kiln_buffer_wrap_host(kiln_context* context, void* pointer, uint64_t size,
                                           uint32_t read_only, kiln_release_callback release,
                                           void* user_data, kiln_buffer** buffer);

KILN_API void kiln_buffer_destroy(kiln_buffer* buffer);
KILN_API kiln_status kiln_buffer_write(kiln_buffer* buffer, uint64_t offset, const void* source,
                                       uint64_t size);
KILN_API kiln_status kiln_buffer_read(kiln_buffer* buffer, uint64_t offset, void* destination,
                                      uint64_t size);

/* Pinned memory: zero-filled host memory that a card reaches directly. Give any part of it, from
 * 64 KiB up, to a call on the same context as a source or a destination, and Kiln need not copy it
 * on the host. It is yours again when the call returns, unless the card hung while writing to it:
 * then destroy it. On a provider that shares the host's memory, it is ordinary memory. */

typedef struct kiln_pinned kiln_pinned;

KILN_API kiln_status kiln_pinned_create(kiln_context* context, uint64_t size, kiln_pinned** pinned);
KILN_API void* kiln_pinned_data(const kiln_pinned* pinned);
KILN_API void kiln_pinned_destroy(kiln_pinned* pinned);

/* Controls. A control steers the calls that it is passed to, from any thread. Cancelling, pausing
 * and resuming are safe in a signal handler, and ignore NULL. Pausing and throttling affect only
 * labels. A call that queues its work, or works in place, is cancelled only before it begins. */

KILN_API kiln_status kiln_control_create(kiln_control** control);
KILN_API void kiln_control_destroy(kiln_control* control);
/* Running and later calls return KILN_ERROR_CANCELLED. There is no way back. */
KILN_API void kiln_control_cancel(kiln_control* control);
KILN_API void kiln_control_pause(kiln_control* control);
KILN_API void kiln_control_resume(kiln_control* control);
/* Keeps devices busy for `percent` (1 to 100) of the time. */
KILN_API kiln_status kiln_control_throttle(kiln_control* control, uint32_t percent);

#ifdef __cplusplus
}
#endif

#endif
