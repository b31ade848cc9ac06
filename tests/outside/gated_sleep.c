// Preloaded, it makes sleep() last until the standard input ends, so that a test decides when a program goes
// on.
#include <unistd.h>

unsigned sleep(unsigned seconds) {
  (void)seconds;
  for (char ignored; read(STDIN_FILENO, &ignored, 1) > 0;) {
  }
  return 0;
}
