package artifact

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ci-bot/internal/testenv"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func raws(symbols []Symbol) (names []string) {
	for _, s := range symbols {
		names = append(names, s.Symbol)
	}
	slices.Sort(names)
	return names
}

// listed gives the names that an nm prints, without versions and the headings of members.
func listed(t *testing.T, file []byte, command string) (names []string) {
	t.Helper()
	for _, line := range ask(t, file, command) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasSuffix(line, ":") {
			name := words[len(words)-1]
			if !strings.Contains(name, "?") {
				name, _, _ = strings.Cut(name, "@")
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestSymbolsAreThoseOfNm(t *testing.T) {
	for _, c := range []struct{ recipe, format, nm string }{
		{"ELF shared", "ELF", "nm -D"},
		{"ELF stripped", "ELF", "nm -D"},
		{"ELF versioned", "ELF", "nm -D"},
		{"ELF 32-bit big-endian", "ELF", "llvm-nm -D"},
		{"GNU archive", "ELF static archive", "nm -g"},
		{"Mach-O", "Mach-O", "llvm-nm -g"},
		{"universal", "universal Mach-O", "llvm-nm -g --arch=all"},
		{"BSD archive", "Mach-O static archive", "llvm-nm -g"},
		{"COFF archive", "COFF static archive", "llvm-nm -g"},
		{"COFF 32-bit archive", "COFF static archive", "llvm-nm -g"},
		{"big COFF archive", "COFF static archive", "llvm-nm -g"},
	} {
		t.Run(c.recipe, func(t *testing.T) {
			file, b := build(t, recipes[c.recipe]), load(t, recipes[c.recipe])
			defined := listed(t, file, c.nm+" --defined-only")
			undefined := slices.DeleteFunc(listed(t, file, c.nm+" -u"), func(name string) bool { return slices.Contains(defined, name) })
			if len(defined) == 0 || len(undefined) == 0 {
				t.Fatalf("nm lists %q and %q", defined, undefined)
			}
			equal(t, "format", b.Format, c.format)
			equal(t, "size", b.Size, int64(len(file)))
			equal(t, "exported", raws(b.Exported), defined)
			equal(t, "undefined", raws(b.Undefined), undefined)
		})
	}
}

func TestDLLsTablesAreThoseOfReadobj(t *testing.T) {
	for _, recipe := range []string{"PE", "PE 32-bit"} {
		file, b := build(t, recipes[recipe]), load(t, recipes[recipe])
		field := func(flag, key string) (names []string) {
			for _, line := range ask(t, file, "llvm-readobj "+flag) {
				if words := strings.Fields(line); len(words) > 1 && words[0] == key {
					names = append(names, words[1])
				}
			}
			slices.Sort(names)
			return names
		}
		equal(t, recipe+" exports", raws(b.Exported), field("--coff-exports", "Name:"))
		equal(t, recipe+" imports", raws(b.Undefined), field("--coff-imports", "Symbol:"))
	}
}

func TestNamesAreThoseOfCxxfilt(t *testing.T) {
	for recipe, underscore := range map[string]string{"ELF shared": "--no-strip-underscore", "Mach-O": "--strip-underscore"} {
		b := load(t, recipes[recipe])
		for _, s := range slices.Concat(b.Exported, b.Undefined) {
			if strings.Contains(s.Symbol, "_Z") {
				equal(t, s.Symbol, s.Demangled+"\n", run(t, "", "c++filt", underscore, s.Symbol))
			}
		}
	}
}

// The guards against hostile names must not cost a real library its names.
func TestTheStandardLibraryIsReadInFull(t *testing.T) {
	path := strings.TrimSpace(run(t, "", "g++", "-print-file-name=libstdc++.so"))
	file := build(t, "cp "+path+" lib.so")
	b := testenv.Must(parse(file))(t)
	equal(t, "exported", raws(b.Exported), listed(t, file, "nm -D --defined-only"))
	for _, s := range b.Exported {
		if strings.HasPrefix(s.Demangled, "_Z") || strings.HasSuffix(s.Demangled, "::...") {
			t.Errorf("%s is given as %s", s.Symbol, s.Demangled)
		}
	}
}

func TestGrowthIsTracedToItsSectionAndNamespace(t *testing.T) {
	for recipe, section := range map[string]string{
		"ELF shared": ".rodata", "ELF stripped": ".rodata", "GNU archive": ".rodata",
		"Mach-O": "__TEXT,__const", "PE": ".rdata", "COFF archive": ".rdata",
	} {
		t.Run(recipe, func(t *testing.T) {
			base, grown := load(t, recipes[recipe]), load(t, strings.ReplaceAll(recipes[recipe], "TABLE=16", "TABLE=50016"))
			for want, changes := range map[string][]Change{
				section: Changes(grown.Sections, base.Sections), "mxnet::tables": Changes(grown.Namespaces, base.Namespaces),
			} {
				if len(changes) == 0 || changes[0].Name != want || changes[0].Growth < 49_000 || changes[0].Growth > 51_000 {
					t.Errorf("want 50 kB in %s first, got %v", want, changes)
				}
			}
		})
	}
}
