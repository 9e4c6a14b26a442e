/* Which of two patterns occur in which of three texts. */
#include <kiln/scan.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const char* const regexes[] = {"\\btok_[0-9a-f]{8}\\b", "(?i)password\\s*="};
  const char* const haystack =
      "tok_0123abcd"
      "nothing here"
      "Password = tok_ffffffff";
  const uint64_t starts[] = {0, 12, 24};
  uint32_t presence[3]; /* a row is one word, for up to 32 patterns */

  const kiln_scan_patterns patterns = {
      .struct_size = sizeof patterns, .texts = regexes, .count = 2};
  const kiln_scan_batch batch = {.struct_size = sizeof batch,
                                 .haystack = haystack,
                                 .haystack_size = strlen(haystack),
                                 .region_starts = starts,
                                 .region_count = 3,
                                 .presence = presence,
                                 .presence_words = 3};
  kiln_scan_rules* rules = NULL;
  kiln_context* context = NULL;
  kiln_scan_session* session = NULL;
  const int failed =
      kiln_scan_compile(&patterns, &rules) || kiln_context_create_by_name("", NULL, &context) ||
      kiln_scan_session_create(context, rules, &session) || kiln_scan_run(session, &batch, NULL);
  if (failed) {
    fprintf(stderr, "%s\n", kiln_last_error());
  } else {
    printf("%u %u %u\n", presence[0], presence[1], presence[2]);
  }
  kiln_scan_session_destroy(session);
  kiln_context_destroy(context);
  kiln_scan_rules_destroy(rules);
  return failed;
}
