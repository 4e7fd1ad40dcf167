namespace mxnet {
int Helper(int n) { return n + 1; }
namespace tables {
extern const char kTable[TABLE];
const char kTable[TABLE] = {1};
}
}
