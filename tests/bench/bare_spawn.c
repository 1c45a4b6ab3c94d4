/* bare_spawn COUNT PROGRAM: starts that many copies and waits for them. No launcher can do less. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char** environ;

int main(int count, char** arguments) {
  if (count < 3) return EXIT_FAILURE;
  for (long left = strtol(arguments[1], NULL, 10); left > 0; --left) {
    pid_t child = 0;
    if (posix_spawnp(&child, arguments[2], NULL, NULL, arguments + 2, environ) != 0) {
      return EXIT_FAILURE;
    }
  }
  while (wait(NULL) > 0) {
  }
  return EXIT_SUCCESS;
}
