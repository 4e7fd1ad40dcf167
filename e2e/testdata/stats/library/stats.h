#pragma once

#define STATS_API __attribute__((visibility("default")))

// For programs that load the library with dlopen.
extern "C" STATS_API const char* stats_version();

namespace stats {

// Each function needs at least one value.
STATS_API double Mean(const double* values, int count);

}  // namespace stats
