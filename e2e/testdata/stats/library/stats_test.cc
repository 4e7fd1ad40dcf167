// Runs the one test that its argument names.
#include <cstdio>
#include <cstring>

#include "stats.h"

static int Expect(double got, double want) {
  if (got == want) return 0;
  std::printf("got %g, want %g\n", got, want);
  return 1;
}

int main(int argc, char** argv) {
  const auto is = [&](const char* name) { return argc == 2 && std::strcmp(argv[1], name) == 0; };
  double values[] = {9, 1, 2, 4};
  if (is("mean")) return Expect(stats::Mean(values, 4), 4);
  std::puts("no such test");
  return 2;
}
