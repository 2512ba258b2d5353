#include <cstdlib>

#include "server/cli/command_line.h"

int main(int argc, char** argv) {
  // Without TZ, glibc examines this file in every mktime, which libarchive calls twice for each member of a zip.
  setenv("TZ", ":/etc/localtime", 0);
  return weighbridge::run_command_line(argc, argv);
}
