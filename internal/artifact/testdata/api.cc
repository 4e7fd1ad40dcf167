// A library with one of each fault. It includes nothing, so that it compiles for any target.
#ifdef _WIN32
#define API __declspec(dllexport)
#define HIDDEN
#define IMPORT __declspec(dllimport)
#else
#define API __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define IMPORT
#endif

namespace mxnet {
struct Shape { int rank; };
struct Engine { virtual void Push(); };
int Helper(int);
API int Version(const char*, int) { return 2; }
template <class T> API T Twice(T x) { return x + x; }
template API int Twice<int>(int);
namespace op {
struct ElemwiseBinaryOp {
  template <class T> static void DnsCsrCsrOp(T);
};
#ifndef _WIN32
__attribute__((weak)) void Optional();
#endif
}
}

namespace other {
template <class T> T Make();
}

extern "C" {
IMPORT int from_elsewhere(int);
HIDDEN const char* MXGetLastError() { return "none"; }
API int MXNDArrayCreate(int n) { return mxnet::Helper(from_elsewhere(n)); }
#ifndef _WIN32
API void* MXInvoke(void* (*keep)(mxnet::Engine*)) {
  mxnet::op::ElemwiseBinaryOp::DnsCsrCsrOp(1.0f);
  if (mxnet::op::Optional) mxnet::op::Optional();
  other::Make<mxnet::Shape>();
  mxnet::Engine engine;
  return keep(&engine);
}
#endif
}

API int MXListOps(int n) { return n; }
