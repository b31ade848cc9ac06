#include "tests/fabric/switched.hpp"

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::fputs("usage: fabric_test PROFILE\n", stderr);
    return 2;
  }
  barehca::test::profile = argv[1];
  return RUN_ALL_TESTS();
}
