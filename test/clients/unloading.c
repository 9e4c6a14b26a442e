/* Opens a library of Kiln's, closes it, and checks that its code is still there for
 * the driver's threads.
 * usage: unloading LIBRARY */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  void* const library = dlopen(argv[1], RTLD_NOW);
  if (library == NULL) return 2;
  dlclose(library);
  if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != NULL) return 0;
  printf("%s was unloaded\n", argv[1]);
  return 1;
}
