/* Proof-of-space data directories, in the format of Spacemesh's postcli. See docs/postdata.md, and
 * kiln.h for the conventions. Callbacks run on the calling thread. */
#ifndef KILN_POSTDATA_H
#define KILN_POSTDATA_H

#include "kiln/post.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_POSTDATA_LABEL_BYTES 16U
#define KILN_POSTDATA_MAINNET_N 8192U
#define KILN_POSTDATA_MAINNET_LABELS_PER_UNIT UINT64_C(4294967296)
#define KILN_POSTDATA_MAINNET_MIN_UNITS 4U
#define KILN_POSTDATA_MAINNET_MAX_UNITS 1048576U
#define KILN_POSTDATA_DEFAULT_MAX_FILE_SIZE UINT64_C(4294967296)

enum {
  KILN_POSTDATA_WRITING = 0,
  KILN_POSTDATA_VERIFYING = 1,
  KILN_POSTDATA_SCANNING = 2, /* reading stored labels for the nonce */
  KILN_POSTDATA_SEARCHING = 3 /* looking past the data for a nonce; the total is an expectation */
};

typedef struct kiln_postdata_progress {
  size_t struct_size;
  uint64_t phase;       /* KILN_POSTDATA_WRITING and so on */
  uint64_t labels_done; /* includes those of earlier runs */
  uint64_t labels_total;
  double labels_per_second; /* over the last half minute; 0 until it is known */
  double seconds_left;      /* negative until it is known */
  uint64_t file;            /* the one being worked on; UINT64_MAX past the data */
} kiln_postdata_progress;

/* What a call is about to work on. */
typedef struct kiln_postdata_outline {
  size_t struct_size;
  const uint8_t* node_id; /* 32 bytes; NULL if a new identity will be made */
  const uint8_t* commitment_atx_id;
  uint64_t units;
  uint64_t total_files;
  uint64_t first_file; /* this and the rest concern the job's range of files */
  uint64_t file_count;
  uint64_t labels;
  uint64_t stored_labels;
} kiln_postdata_outline;

enum {
  KILN_POSTDATA_SHRINK = 1, /* init: allow fewer units, deleting the labels beyond them */
  KILN_POSTDATA_MOVE = 2,   /* merge: take the files out of the parts instead of copying them */
  KILN_POSTDATA_REPAIR = 4, /* verify: rewrite what is wrong */
  /* init, repair, merge: write where a link to nothing points. Without it that is KILN_ERROR_IO,
   * since the link's drive may not be mounted. */
  KILN_POSTDATA_CREATE_LINK_TARGETS = 8,
  /* verify, without repair: take scrypt_n as it is given, and check neither key nor nonce */
  KILN_POSTDATA_LABELS_ONLY = 16
};

typedef struct kiln_postdata_options {
  size_t struct_size;
  const char* directory;

  /* Each of these that is zero comes from the metadata, and failing that is mainnet's. One that
   * contradicts the directory is KILN_ERROR_MISMATCH; only the units may grow. A new directory
   * needs units and commitment_atx_id. With no node_id it uses identity.key, or creates one. */
  const uint8_t* node_id;           /* 32 bytes */
  const uint8_t* commitment_atx_id; /* 32 bytes */
  uint64_t units;
  uint64_t labels_per_unit;
  uint64_t max_file_size;
  uint64_t scrypt_n;

  uint64_t first_file;
  uint64_t file_count; /* 0: all from first_file on */

  /* The devices that share the work. With none, the default provider does it, as with
   * kiln_context_create_by_name(""). */
  kiln_context* const* contexts;
  uint64_t context_count;
  uint64_t
      max_chunk;  /* most labels that a device computes between two writes; 0 lets Kiln choose */
  uint32_t check; /* KILN_POST_CHECK_* */
  uint32_t flags;

  kiln_control* control;
  void (*progress)(void* user_data, const kiln_postdata_progress* progress);
  /* Things that the user should hear of: a device given up, a torn label cut back, a new key. */
  void (*notice)(void* user_data, const char* message);
  void* user_data;

  /* Called once the parameters are settled, before any device starts. */
  void (*starting)(void* user_data, const kiln_postdata_outline* outline);
  /* Called when init or merge has completed a file. */
  void (*file_finished)(void* user_data, uint64_t file, const char* name);
} kiln_postdata_options;

/* Creates, continues or grows a directory. After any failure or crash, calling it again gives the
 * bytes and the nonce of an uninterrupted run. It fails if the directory, its lock or its metadata
 * is replaced meanwhile, and succeeds only if every file of the range is then complete. */
KILN_API kiln_status kiln_postdata_init(const kiln_postdata_options* options);

/* Inspecting: quick, without a device, and allowed while a job runs. */

typedef struct kiln_postdata_state {
  size_t struct_size;
  uint8_t node_id[32];
  uint32_t has_metadata; /* 0: there is only a key, and the rest is zero but for free_bytes */
  uint32_t has_nonce;    /* as recorded; kiln_postdata_verify checks it */
  uint8_t commitment_atx_id[32];
  uint64_t units;
  uint64_t labels_per_unit;
  uint64_t max_file_size;
  uint64_t scrypt_n; /* 0 when it is not recorded */
  uint64_t total_labels;
  uint64_t stored_labels;
  uint64_t total_files;
  uint64_t complete_files;
  uint64_t free_bytes;
  uint64_t nonce;
  uint8_t nonce_value[16]; /* zero when it is not recorded */
  uint32_t has_job;        /* a job is running in the directory now */
  uint32_t is_part;        /* it was made with a range of files, which the next two give */
  uint64_t part_first_file;
  uint64_t part_file_count;
} kiln_postdata_state;

/* Called for each file of the layout, in order. A missing file has 0 bytes. */
typedef void (*kiln_postdata_file_callback)(void* user_data, uint64_t file, const char* name,
                                            uint64_t bytes, uint64_t expected_bytes);

/* `each_file` may be NULL. */
KILN_API kiln_status kiln_postdata_inspect(const char* directory, kiln_postdata_state* state,
                                           kiln_postdata_file_callback each_file, void* user_data);

typedef void (*kiln_postdata_link_callback)(void* user_data, const char* name, const char* target);

/* Reports each of the directory's files that is a link to nothing, as when a drive is not
 * mounted. */
KILN_API kiln_status kiln_postdata_list_broken_links(const char* directory,
                                                     kiln_postdata_link_callback each_link,
                                                     void* user_data);

/* Counts the files that a new directory with these units, labels_per_unit and max_file_size has. */
KILN_API kiln_status kiln_postdata_count_files(const kiln_postdata_options* options,
                                               uint64_t* count);

/* Reads 32 bytes from hex (either case, with or without 0x) or base64, ignoring space around. */
KILN_API kiln_status kiln_postdata_parse_id(const char* text, uint8_t id[32]);

/* Verifying. */

enum {
  KILN_POSTDATA_MISSING_FILE = 0,
  KILN_POSTDATA_SHORT_FILE = 1,
  KILN_POSTDATA_LONG_FILE = 2,
  KILN_POSTDATA_WRONG_LABEL = 3,
  KILN_POSTDATA_UNREADABLE_FILE = 4,
  KILN_POSTDATA_EXTRA_FILE = 5,
  KILN_POSTDATA_BAD_NONCE = 6
};

typedef struct kiln_postdata_finding {
  size_t struct_size;
  uint64_t kind;    /* KILN_POSTDATA_MISSING_FILE and so on */
  uint64_t offset;  /* of the first bad byte seen, rounded down to its label */
  const char* name; /* of the data file or the metadata; valid during the callback */
  const char* message;
  uint64_t file; /* the data file's number; 0 for the metadata */
} kiln_postdata_finding;

typedef struct kiln_postdata_sampling {
  size_t struct_size;
  double percent; /* of each file's labels: above 0, up to 100 */
  uint64_t seed;  /* the same seed draws the same labels */
  void (*finding)(void* user_data, const kiln_postdata_finding* finding); /* may be NULL */
  void* user_data;
} kiln_postdata_sampling;

/* Reports every finding, then returns KILN_ERROR_DAMAGED if there was one. With
 * KILN_POSTDATA_REPAIR it mends them and returns KILN_OK, or changes nothing and returns
 * KILN_ERROR_MISMATCH when they point to wrong parameters. While a job runs, what it has yet to
 * write is no finding, and gives KILN_ERROR_BUSY if nothing else is wrong. `labels_checked` may be
 * NULL. */
KILN_API kiln_status kiln_postdata_verify(const kiln_postdata_options* options,
                                          const kiln_postdata_sampling* sampling,
                                          uint64_t* labels_checked);

/* Reads the stored labels of the file range and records the best nonce, never replacing a better
 * one. It does not look past the data: finding none is KILN_ERROR_DAMAGED. */
KILN_API kiln_status kiln_postdata_recover_nonce(const kiln_postdata_options* options);

/* Gathers the parts into options->directory, which may be one of them, and picks the nonce. Parts
 * that do not belong together change nothing. The result may be incomplete: inspect it. */
KILN_API kiln_status kiln_postdata_merge(const kiln_postdata_options* options,
                                         const char* const* parts, uint64_t part_count);

/* Deletes the data files and the metadata; the key, links' targets and unrelated files stay. It
 * refuses a range of files, options that contradict the metadata, and ids that the key or any
 * file's labels contradict. */
KILN_API kiln_status kiln_postdata_reset(const kiln_postdata_options* options);

/* Teams: kiln_postdata_init in steps, for processes that divide the files among themselves, in one
 * directory or several. Members pass the same non-zero `team`, new for each run, and no two fill
 * the same file. A job calls the callbacks of its options until it is
 * destroyed, and is for one thread at a time. */

typedef struct kiln_postdata_job kiln_postdata_job;

/* `leads` (may be NULL) becomes 1 for the first member in each directory, which prepares it. */
KILN_API kiln_status kiln_postdata_job_create(const kiln_postdata_options* options, uint64_t team,
                                              kiln_postdata_job** job, uint32_t* leads);
KILN_API void kiln_postdata_job_destroy(kiln_postdata_job* job);
/* Fails unless this directory has room for all of the job's files. */
KILN_API kiln_status kiln_postdata_job_check_space(kiln_postdata_job* job);
/* Completes one file, recording better nonces as they turn up. */
KILN_API kiln_status kiln_postdata_job_fill(kiln_postdata_job* job, uint64_t file);
/* Recomputes a nonce from another directory, and records it if it is better. */
KILN_API kiln_status kiln_postdata_job_offer_nonce(kiln_postdata_job* job, uint64_t nonce);
/* If no nonce is recorded, finds the lowest past the data. Call it once all files exist. */
KILN_API kiln_status kiln_postdata_job_search_nonce(kiln_postdata_job* job);

#ifdef __cplusplus
}
#endif

#endif
