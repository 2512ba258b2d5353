#include <iostream>

#include "tests/fixtures/sample_model.h"

int main() { return (std::cout << weighbridge::testing::sample_model()).flush() ? 0 : 1; }
