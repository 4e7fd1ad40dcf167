package artifact

import (
	"fmt"
	"strings"
	"testing"
)

func TestExportsThatAreThere(t *testing.T) {
	for _, recipe := range []string{"ELF shared", "ELF stripped", "GNU archive", "Mach-O", "universal", "BSD archive", "COFF 32-bit archive"} {
		equal(t, recipe, load(t, recipes[recipe]).CheckExports([]string{
			"MXNDArrayCreate", "MXND*", "mxnet::Version", "mxnet::Version(char const *, int)", "mxnet::Version(*)",
			"mxnet::*", "mxnet::Twice", "mxnet::Twice<int>", "int mxnet::Twice<int>(int)", "_ZN5mxnet7VersionEPKci",
		}), []string{})
	}
	for _, recipe := range []string{"PE", "PE 32-bit", "COFF archive", "import library"} {
		equal(t, recipe, load(t, recipes[recipe]).CheckExports([]string{"MXNDArrayCreate", "mxnet::Version", "mxnet::*"}), []string{})
	}
	equal(t, "with a version", load(t, recipes["ELF versioned"]).CheckExports([]string{"MXNDArrayCreate"}), []string{})
}

func TestAMissingExportIsExplained(t *testing.T) {
	for _, c := range []struct{ recipe, name, why string }{
		{"Mach-O", "MXGetLastError", "it is defined, but hidden;"},
		{"universal", "MXGetLastError", "it is defined, but hidden;"},
		{"ELF shared", "MXGetLastError", "it is defined, but hidden"},
		{"ELF stripped", "MXGetLastError", "absent, or hidden and stripped"},
		{"ELF versioned", "mxnet::Version", "version script"},
		{"PE", "MXGetLastError", "it is defined, but not in the export table"},
		{"PE 32-bit", "MXGetLastError", "it is defined, but not in the export table"},
		{"ELF shared", "MXListOps", `only C++ linkage, as MXListOps(int); declare it extern "C"`},
		{"Mach-O", "MXList*", `extern "C"`},
		{"PE", "MXListOps", `extern "C"`},
		{"GNU archive", "from_elsewhere", "only used here"},
		{"PE 32-bit", "from_elsewhere", "only used here"},
		{"COFF 32-bit archive", "from_elsewhere", "only used here"},
		{"ELF shared", "mxnet::op::ElemwiseBinaryOp::DnsCsrCsrOp", "only used here"},
		{"Mach-O", "MXNDArrayCraete", "the nearest exported name is MXNDArrayCreate."},
		{"ELF shared", "mxnet::Version(char const*)", "the nearest exported name is mxnet::Version(char const*, int)."},
	} {
		faults := load(t, recipes[c.recipe]).CheckExports([]string{c.name})
		if len(faults) != 1 || !strings.HasPrefix(faults[0], c.name+" is not exported: ") || !strings.Contains(faults[0], c.why) {
			t.Errorf("%s, %s: want %q, got %q", c.recipe, c.name, c.why, faults)
		}
	}
}

func TestAUniversalFileExportsWhatAllItsArchitecturesDo(t *testing.T) {
	const rename = "-DMXInvoke=MXOther"
	b := load(t, dylib("x86_64", "")+dylib("arm64", rename)+"llvm-lipo -create x86_64 arm64 -output lib.dylib")
	equal(t, "faults", b.CheckExports([]string{"MXNDArrayCreate", "MXInvoke", "MXOther"}), []string{
		"MXInvoke is not exported: only some of the file's architectures export it.",
		"MXOther is not exported: only some of the file's architectures export it.",
	})
}

// Not among the faults: the weak Optional, Helper of another member, and other::Make,
// which only returns a type of mxnet.
func TestDefines(t *testing.T) {
	for _, recipe := range []string{"ELF shared", "ELF stripped", "ELF 32-bit big-endian", "GNU archive", "Mach-O", "universal", "BSD archive"} {
		equal(t, recipe, load(t, recipes[recipe]).CheckDefines([]string{"mxnet::*", "dmlc::*", "from_*"}), []string{
			"2 symbols in mxnet::* are undefined: void mxnet::op::ElemwiseBinaryOp::DnsCsrCsrOp<float>(float); vtable for mxnet::Engine.",
			"1 symbol in from_* is undefined: from_elsewhere.",
		})
	}
	alone := load(t, objects("x86_64-windows-msvc")+"llvm-lib /out:lib api.o\nmv lib out.lib")
	equal(t, "Microsoft's names", alone.CheckDefines([]string{"mxnet::*"}), []string{"1 symbol in mxnet::* is undefined: mxnet::Helper."})
}

func TestRulesAsPeopleTypeThem(t *testing.T) {
	found := newTable()
	for name, as := range map[string]role{
		"_Z9MXListOpsi": exported, "_ZN5mxnet1AC1Ei": needed, "_ZN5mxnet1AC1Ev": needed, "_ZN5mxnet1AC2Ei": needed, "_ZN5mxnet1AC2Ev": needed,
	} {
		if err := found.add([]byte(name), []byte(name), as); err != nil {
			t.Fatal(err)
		}
	}
	b := found.binary("ELF", 0)
	equal(t, "a space round a C name", b.CheckExports([]string{" MXListOps "}), b.CheckExports([]string{"MXListOps"}))
	for _, rule := range []string{"mxnet::*", "::mxnet::*"} {
		equal(t, rule, b.CheckDefines([]string{rule}), []string{"2 symbols in " + rule + " are undefined: mxnet::A::A(int); mxnet::A::A()."})
	}
}

func TestSentencesAreShortAndPlain(t *testing.T) {
	long := "x\n```\x1b[31m\xff" + strings.Repeat("y", 1000)
	found := newTable()
	for i := range 1000 {
		name := fmt.Append(nil, long, i)
		if err := found.add(name, name, needed); err != nil {
			t.Fatal(err)
		}
	}
	b := found.binary("ELF", 0)
	faults := append(b.CheckDefines([]string{long[:500] + "*"}), b.CheckExports([]string{long})...)
	if len(faults) != 2 || !strings.HasSuffix(faults[0], "; and 999 more.") {
		t.Fatalf("got %q", faults)
	}
	for _, fault := range faults {
		if len(fault) > 300 || strings.ContainsAny(fault, "\n`\x1b\ufffd") {
			t.Errorf("%d bytes: %q", len(fault), fault)
		}
	}
}
