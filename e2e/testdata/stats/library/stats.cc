#include "stats.h"

const char* stats_version() { return "1.0.0"; }

namespace stats {

double Mean(const double* values, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum / count;
}

}  // namespace stats
