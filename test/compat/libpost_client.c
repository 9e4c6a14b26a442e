/* A client of libpost, with its own declarations of that library's ABI.
 * usage: libpost-client providers
 *        libpost-client labels PROVIDER N COMMITMENT DIFFICULTY|- START END
 *        libpost-client verify DIRECTORY N [FIRST_FILE LAST_FILE] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct listing {
  char name[64];
  uint32_t id;
  int32_t kind;
};

struct cost {
  uintptr_t n, r, p;
};

struct verdict {
  int32_t tag;
  uintptr_t file;
  uint64_t offset;
};

uintptr_t get_providers_count(void);
int32_t get_providers(struct listing* out, uintptr_t out_len);
void* new_initializer(uint32_t provider, uintptr_t n, const uint8_t* commitment,
                      const uint8_t* difficulty);
int32_t initialize(void* initializer, uint64_t start, uint64_t end, uint8_t* labels,
                   uint64_t* nonce);
void free_initializer(void* initializer);
struct verdict verify_pos(const char* directory, const uint32_t* first_file,
                          const uint32_t* last_file, double percent, struct cost cost);

static uint64_t number(const char* text) { return strtoull(text, NULL, 10); }

static void from_hex(const char* text, uint8_t bytes[32]) {
  for (size_t i = 0; i < 32; ++i) {
    const char pair[] = {text[2 * i], text[(2 * i) + 1], '\0'};
    bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
  }
}

static int list_providers(void) {
  struct listing listed[8];
  const int32_t result = get_providers(listed, 8);
  for (uintptr_t i = 0; i < get_providers_count() && i < 8; ++i) {
    printf("%" PRIu32 " %" PRId32 " %s\n", listed[i].id, listed[i].kind, listed[i].name);
  }
  return result;
}

/* The labels go to standard output, and the nonce to standard error. */
static int write_labels(char** arguments) {
  static uint8_t labels[1 << 20];
  uint8_t commitment[32];
  uint8_t difficulty[32];
  const int searches = strcmp(arguments[3], "-") != 0;
  from_hex(arguments[2], commitment);
  if (searches) from_hex(arguments[3], difficulty);
  void* const initializer = new_initializer((uint32_t)number(arguments[0]), number(arguments[1]),
                                            commitment, searches ? difficulty : NULL);
  if (initializer == NULL) return 100;
  const uint64_t start = number(arguments[4]);
  const uint64_t end = number(arguments[5]);
  uint64_t nonce = 0;
  const int32_t result = initialize(initializer, start, end, labels, &nonce);
  if (result <= 1) fwrite(labels, 16, end - start + 1, stdout);
  if (result == 0) fprintf(stderr, "nonce %" PRIu64 "\n", nonce);
  free_initializer(initializer);
  return result;
}

static int verify(char** arguments, int has_range) {
  const struct cost cost = {number(arguments[1]), 1, 1};
  const uint32_t first = has_range ? (uint32_t)number(arguments[2]) : 0;
  const uint32_t last = has_range ? (uint32_t)number(arguments[3]) : 0;
  const struct verdict verdict =
      verify_pos(arguments[0], has_range ? &first : NULL, has_range ? &last : NULL, 100, cost);
  if (verdict.tag == 1) printf("file %" PRIuPTR ", byte %" PRIu64, verdict.file, verdict.offset);
  return verdict.tag;
}

int main(int argc, char** argv) {
  if (argc == 2) return list_providers();
  if (argc == 8) return write_labels(argv + 2);
  if (argc == 4 || argc == 6) return verify(argv + 2, argc == 6);
  return 101;
}
