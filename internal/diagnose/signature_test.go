package diagnose

import (
	"strings"
	"testing"
)

func TestSignatures(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"/ws/PR-1/a.cc:1:2: error: no rank", "/j/PR-22@2/a.cc:30:4: error: no rank", true},
		{`C:\a\s.cpp(4): error C2065: 'x'`, `D:\b\s.cpp(9): error C2065: 'x'`, true},
		{"a.cc:1:2: fatal error: cuda.h: No such file or directory", "b.cc:3:4: fatal error: cuda.h: No such file or directory", true},
		{"a.o:(.text+0x1a): undefined reference to `f()'", "b.o:(.text+0xff): undefined reference to `f()'", true},
		{"dlsym(0x7f9c1, Open): symbol not found", "dlsym(0x1abc2, Open): symbol not found", true},
		{"[  FAILED  ] Shape.Rank (3 ms)", "[  FAILED  ] Shape.Rank (120 ms)", true},
		{"2020-01-02T03:04:05Z fatal: bad object 3fa9c0d1", "2021-11-12T13:14:15Z fatal: bad object 99be21aa", true},
		{"a.cc:1:2: fatal error: cuda.h: No such file", "a.cc:1:2: fatal error: cudnn.h: No such file", false},
		{"a.cc:1:2: fatal error: mkl/version.h: No such file", "a.cc:1:2: fatal error: cuda/version.h: No such file", false},
		{"a.so: undefined symbol: _ZN3net4OpenEv", "a.so: undefined symbol: _ZN3net4ShutEv", false},
		{"==1==ERROR: AddressSanitizer: SEGV\nSUMMARY: AddressSanitizer: SEGV in f", "==1==ERROR: AddressSanitizer: SEGV\nSUMMARY: AddressSanitizer: SEGV in g", false},
		{"____ test_conv2d ____", "____ test_conv3d ____", false},
		{"[  FAILED  ] Gpu/Shape.Rank/0 (3 ms)", "[  FAILED  ] Gpu/Shape.Size/0 (3 ms)", false},
		{"CMake Error at a.cmake:1 (message):\n  No BLAS", "CMake Error at a.cmake:1 (message):\n  No CUDA", false},
		{"Undefined symbols for architecture arm64:\n  \"_a\"", "Undefined symbols for architecture arm64:\n  \"_b\"", false},
	} {
		a, b := read(t, c.a, Options{}).Signature, read(t, c.b, Options{}).Signature
		if a == "" || b == "" || (a == b) != c.same {
			t.Errorf("%q gives %q and %q gives %q; want same = %v", c.a, a, c.b, b, c.same)
		}
	}
}

func TestGenericLinesHaveNoSignature(t *testing.T) {
	for _, text := range []string{
		"", "make: *** Error 2", "make[1]: *** [all] Error 2", "ninja: build stopped: subcommand failed.",
		"ERROR: Build failed", "Segmentation fault (core dumped)", "collect2: error: ld returned 1 exit status",
		"subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2.",
		"./test.sh: line 4:  812 Segmentation fault      (core dumped) ./run", "ERROR: One or more tests failed",
	} {
		if got := read(t, text, Options{}); got.Signature != "" {
			t.Errorf("%q: got %#v", text, got)
		}
	}
}

func TestWhoAbortedABuildIsNoSignature(t *testing.T) {
	found, err := Read(strings.NewReader("+ make\nAborted by Jo Doe\nFinished: ABORTED\n"), Options{})
	if err != nil || found.Cause != "Aborted by Jo Doe" || found.Signature != "" {
		t.Errorf("got the cause %q, the signature %q and %v", found.Cause, found.Signature, err)
	}
}
