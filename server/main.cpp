#include "server/version.h"

int main() { return weighbridge::version().empty() ? 1 : 0; }
