package artifact

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

// recipes make each library from testdata, one command to a line. The last word is the file.
var recipes = map[string]string{
	"ELF shared":            gnuObjects + "g++ -shared -nostdlib api.o " + helper + " -o lib.so",
	"ELF stripped":          gnuObjects + "g++ -shared -s -nostdlib api.o " + helper + " -o lib.so",
	"ELF versioned":         gnuObjects + "g++ -shared -Wl,--version-script=versions api.o " + helper + " -o lib.so",
	"ELF 32-bit big-endian": objects("powerpc-linux-gnu -fPIC") + "ld.lld -shared api.o " + helper + " -o lib.so",
	"GNU archive":           gnuObjects + "ar rcs lib api.o " + helper + "\nmv lib lib.a",
	"Mach-O":                dylib("x86_64", "") + "mv x86_64 lib.dylib",
	"universal":             dylib("x86_64", "") + dylib("arm64", "") + "llvm-lipo -create x86_64 arm64 -output lib.dylib",
	"BSD archive":           objects("arm64-apple-macos11") + "llvm-ar --format=darwin rcs lib api.o " + helper + "\nmv lib lib.a",
	"PE":                    dll("x86_64", "x64") + "mv lib.dll out.dll",
	"PE 32-bit":             dll("i686", "x86") + "mv lib.dll out.dll",
	"COFF archive":          objects("x86_64-windows-msvc") + "llvm-lib /out:lib api.o " + helper + "\nmv lib out.lib",
	"COFF 32-bit archive":   objects("i686-windows-gnu") + "llvm-ar rcs lib api.o " + helper + "\nmv lib out.lib",
	"big COFF archive":      objects("x86_64-windows-gnu") + "objcopy -O pe-bigobj-x86-64 api.o\nllvm-ar rcs lib api.o " + helper + "\nmv lib out.lib",
	"import library":        dll("x86_64", "x64") + "mv lib.lib out.lib",
}

const (
	helper     = "helper_with_a_long_name.o"
	gnuObjects = "g++ -fPIC -ffunction-sections -c api.cc\ng++ -fPIC -DTABLE=16 -c helper.cc -o " + helper + "\n"
)

func objects(target string) string {
	compile := "clang++ -fno-exceptions -fno-stack-protector -DTABLE=16 -c -target " + target
	return compile + " api.cc -o api.o\n" + compile + " helper.cc -o " + helper + "\n"
}

func dylib(arch, flags string) string {
	return objects(arch+"-apple-macos11 "+flags) +
		"lld -flavor darwin -dylib -undefined dynamic_lookup -platform_version macos 11 11 -arch " + arch + " api.o " + helper + " -o " + arch + "\n"
}

func dll(arch, machine string) string {
	return objects(arch+"-windows-msvc") + "lld-link /def:other.def /out:other.lib /machine:" + machine +
		"\nlld-link /dll /noentry /debug:symtab /out:lib.dll api.o other.lib " + helper + "\n"
}

// tool finds a program. Debian has some of LLVM's only with a version in their name.
func tool(t testing.TB, name string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	if paths, _ := filepath.Glob("/usr/lib/llvm-*/bin/" + name); len(paths) > 0 {
		return paths[0]
	}
	if os.Getenv("CIBOT_TEST_REQUIRE_SERVICES") != "" {
		t.Fatalf("needs %s", name)
	}
	t.Skipf("needs %s", name)
	return ""
}

func run(t testing.TB, dir string, words ...string) string {
	t.Helper()
	var errs bytes.Buffer
	cmd := exec.Command(tool(t, words[0]), words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &errs
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(words, " "), err, out, &errs)
	}
	return string(out)
}

var built = map[string][]byte{}

// build follows a recipe, once for all tests.
func build(t testing.TB, recipe string) []byte {
	t.Helper()
	if built[recipe] == nil {
		dir := t.TempDir()
		testenv.OK(t, os.CopyFS(dir, os.DirFS("testdata")))
		var words []string
		for line := range strings.Lines(recipe) {
			words = strings.Fields(line)
			run(t, dir, words...)
		}
		built[recipe] = testenv.Must(os.ReadFile(filepath.Join(dir, words[len(words)-1])))(t)
	}
	return bytes.Clone(built[recipe])
}

func parse(file []byte) (*Binary, error) { return Read(bytes.NewReader(file), int64(len(file))) }

func load(t testing.TB, recipe string) *Binary {
	t.Helper()
	return testenv.Must(parse(build(t, recipe)))(t)
}

// ask runs a tool on a file, and returns its lines.
func ask(t testing.TB, file []byte, command string) []string {
	t.Helper()
	dir := t.TempDir()
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "file"), file, 0o600))
	return strings.Split(run(t, dir, append(strings.Fields(command), "file")...), "\n")
}
