cmake_minimum_required(VERSION 3.21)
project(stats LANGUAGES CXX)

# BUILD_SHARED_LIBS chooses the linkage. A shared library exports only what has STATS_API.
add_library(stats stats.cc)
target_compile_features(stats PUBLIC cxx_std_17)
set_target_properties(stats PROPERTIES CXX_VISIBILITY_PRESET hidden VERSION 1.0.0 SOVERSION 1)

enable_testing()
add_executable(stats_test stats_test.cc)
target_link_libraries(stats_test PRIVATE stats)
add_test(NAME mean COMMAND stats_test mean)
