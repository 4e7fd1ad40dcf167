package library_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/artifact"
	"ci-bot/internal/standin/library"
	"ci-bot/internal/testenv"
)

func TestNmAndTheReaderAgree(t *testing.T) {
	for _, c := range []struct {
		nm    string
		write func(size int, exported, hidden, undefined []string) []byte
		want  string
	}{
		{"nm", library.ELF, "t MXGetLastError T MXCreate U _ZN5mxnet3RunEv"},
		{"nm -D", library.ELF, "T MXCreate U _ZN5mxnet3RunEv"},
		{"llvm-nm", library.MachO, "t _MXGetLastError T _MXCreate U __ZN5mxnet3RunEv"},
	} {
		t.Run(c.nm, func(t *testing.T) {
			const size = 100_003
			file := c.write(size, []string{"MXCreate"}, []string{"MXGetLastError"}, []string{"_ZN5mxnet3RunEv"})
			b := testenv.Must(artifact.Read(bytes.NewReader(file), int64(len(file))))(t)
			faults := strings.Join(append(b.CheckExports([]string{"MXCreate", "MXGetLastError"}), b.CheckDefines([]string{"mxnet::*"})...), "\n")
			if len(file) != size || len(b.Exported) != 1 || len(b.Undefined) != 1 ||
				!strings.HasPrefix(faults, "MXGetLastError is not exported: it is defined, but hidden;") || !strings.HasSuffix(faults, "undefined: mxnet::Run().") {
				t.Errorf("%d bytes, exporting %v and needing %v:\n%s", len(file), b.Exported, b.Undefined, faults)
			}
			empty := c.write(0, nil, nil, nil)
			testenv.Must(artifact.Read(bytes.NewReader(empty), int64(len(empty))))(t)

			words := strings.Fields(c.nm)
			if _, err := exec.LookPath(words[0]); err != nil && os.Getenv("CIBOT_TEST_REQUIRE_SERVICES") == "" {
				t.Skipf("needs %s", words[0])
			}
			path := filepath.Join(t.TempDir(), "library")
			testenv.OK(t, os.WriteFile(path, file, 0o600))
			var got []string
			for line := range strings.Lines(string(testenv.Must(exec.Command(words[0], append(words[1:], "-p", path)...).CombinedOutput())(t))) {
				got = append(got, strings.TrimSpace(line[min(len(line), 17):])) // after the address
			}
			if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
