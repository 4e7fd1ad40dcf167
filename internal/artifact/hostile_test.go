package artifact

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

// survive fails unless a file gives a result or one plain sentence. The net that
// catches panics is for production, and must not be needed.
func survive(t *testing.T, file []byte) error {
	t.Helper()
	b, err := parse(file)
	if err == nil {
		b.CheckExports([]string{"MXGetLastError", "mxnet::*(int)"})
		b.CheckDefines([]string{"*"})
	} else if errors.Is(err, errInternal) || Printable(err.Error(), 300) != err.Error() {
		t.Fatalf("%d bytes: %q", len(file), err)
	}
	return err
}

func TestTruncatedAndCorruptedFiles(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		t.Run(name, func(t *testing.T) {
			file := build(t, recipes[name])
			whole := testenv.Must(parse(file))(t)
			for size := range len(file) {
				err := survive(t, file[:size])
				if err == nil && size != len(archiveMagic) { // the magic alone is an empty archive
					cut, _ := parse(file[:size])
					equal(t, fmt.Sprint("only padding is lost at ", size), cut.Exported, whole.Exported)
				} else if size >= 64 && !strings.Contains(err.Error(), "truncated") {
					t.Fatalf("at %d bytes: %v", size, err)
				}
				if size == 20_000 { // the rest is a second architecture, or padding
					break
				}
			}
			var used []int
			for at, b := range file {
				if b != 0 {
					used = append(used, at)
				}
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range 1000 {
				broken := bytes.Clone(file)
				for range 1 + random.IntN(4) {
					at := min(used[random.IntN(len(used))]+random.IntN(4), len(file)-1)
					broken[at] = []byte{0, 0xff, 0x7f, byte(random.Uint32())}[random.IntN(4)]
				}
				_ = survive(t, broken)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, recipe := range recipes {
		f.Add(build(f, recipe))
	}
	f.Fuzz(func(t *testing.T, file []byte) { _ = survive(t, file) })
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for recipe, want := range map[string]error{
		gnuObjects + "ar rcsT lib api.o\nmv lib lib.a":                            errThin,
		"g++ -flto -c api.cc\nar rcS lib api.o\nmv lib lib.a":                     errBitcode,
		objects("x86_64-linux-gnu -flto") + "llvm-ar rcs lib api.o\nmv lib lib.a": errBitcode,
		"ar rc lib api.cc\nmv lib sources.a":                                      ErrUnknownFormat,
	} {
		if _, err := parse(build(t, recipe)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", recipe, err, want)
		}
	}
	for _, text := range []string{"", "plain text", strings.Repeat("MZ is text. ", 10), "\xca\xfe\xba\xbe\x00\x00\x00\x41 a Java class"} {
		if _, err := parse([]byte(text)); !errors.Is(err, ErrUnknownFormat) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	_, err := Read(strings.NewReader("\x7fELF\x02\x01\x01\x00"), MaxSize+1)
	equal(t, "too large", fmt.Sprint(err), "the file is over the limit of 4 GiB for reading symbols")
	_, err = parse([]byte(archiveMagic + strings.Repeat(fmt.Sprintf("%-48s%-10d`\n", "a/", 0), MaxMembers+1)))
	equal(t, "too many", fmt.Sprint(err), "the file is over the limit of 100000 members")
}

func allocated(job func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLyingHeadersAllocateLittle(t *testing.T) {
	for name, c := range map[string]struct {
		lie  func(file, dynsym, dynstr []byte) []byte
		want string
	}{
		"a huge table": {func(file, dynsym, _ []byte) []byte {
			le.PutUint64(dynsym[32:], 400<<20)
			return file
		}, "truncated"},
		"compressed names": {func(file, _, dynstr []byte) []byte {
			le.PutUint64(dynstr[8:], uint64(elf.SHF_COMPRESSED))
			return file
		}, "compressed"},
		"names that overlap": {func(file, dynsym, dynstr []byte) []byte {
			const count, length = 5000, 100_000
			le.PutUint64(dynstr[24:], uint64(len(file)))
			le.PutUint64(dynstr[32:], length)
			le.PutUint64(dynsym[24:], uint64(len(file)+length))
			le.PutUint64(dynsym[32:], count*elf.Sym64Size)
			file = append(file, strings.Repeat("x", length)...)
			for i := range uint32(count) {
				file = append(le.AppendUint32(file, i), make([]byte, elf.Sym64Size-4)...)
			}
			return file
		}, "over and over"},
	} {
		file := build(t, recipes["ELF shared"])
		sections := testenv.Must(elf.NewFile(bytes.NewReader(file)))(t).Sections
		header := func(name string) []byte {
			return file[int(le.Uint64(file[40:]))+64*slices.IndexFunc(sections, func(s *elf.Section) bool { return s.Name == name }):]
		}
		file = c.lie(file, header(".dynsym"), header(".dynstr"))
		var err error
		if used := allocated(func() { _, err = parse(file) }); used > 16<<20 || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: allocated %d bytes, and got %v", name, used, err)
		}
	}
}

// One name for each construct that makes the demangler repeat its work.
func TestHostileNamesKeepTheirScope(t *testing.T) {
	const start = "_ZN5mxnet1fI"
	earlier := func(i int) string { return "S" + strings.ToUpper(strconv.FormatInt(int64(i), 36)) + "_" }
	chain := func(link func(i int) string) (text string) {
		for i := range 60 {
			text += link(i)
		}
		return text
	}
	for what, mangled := range map[string]string{
		"doubling text":       start + "iEEvPi" + chain(func(i int) string { return "Fv" + earlier(i+1) + earlier(i+1) + "E" }),
		"doubling parameters": start + "iEEvT_" + chain(func(i int) string { return "Fv" + earlier(i+1) + earlier(i+1) + "E" }),
		"a decoy":             start + "4SZZ_EEvT_" + chain(func(i int) string { return "Fv" + earlier(i+2) + earlier(i+2) + "E" }),
		"backtracking":        "_ZN5mxnetcv" + strings.Repeat("T_I", 60) + "i" + strings.Repeat("E", 60) + "IiEEv",
		"nested packs": start + strings.Repeat("JicE", 61) + "EEv" + chain(func(i int) string { return fmt.Sprintf("DpFvT%d_", i) }) +
			chain(func(i int) string { return fmt.Sprintf("T%d_", i) }) + strings.Repeat("E", 60),
		"deep nesting": start + strings.Repeat("P", 1<<19) + "iEEvv",
	} {
		var n name
		used := allocated(func() { n = newDemangler().name(entry{raw: mangled, plain: mangled}) })
		if used > 16<<20 || !parsePattern("mxnet::*").matches(n.folded()) {
			t.Errorf("%s: allocated %d bytes, and got %.100s", what, used, n.demangled)
		}
	}
}
