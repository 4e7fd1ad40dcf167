package diagnose

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// variable is what differs between two builds with one error, in the order it is removed.
var variable = []*regexp.Regexp{
	regexp.MustCompile(`\d{4}-\d\d-\d\d([T ][\d:.,]+Z?)?`),
	regexp.MustCompile(`([A-Za-z]:)?[^\s'"‘(\[<=]*[/\\]`),                 // directories
	regexp.MustCompile(`\bcc\w{6}\.\w+|\btmp\w{6,}|\bpytest-\d+|\bgw\d+`), // temporary names
	regexp.MustCompile(`\b(0x[0-9a-fA-F]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,}|[0-9A-F]{8,})\b|@[0-9a-f]{4,}\b`),
	regexp.MustCompile(`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (\d+ )?[A-Z][a-z]{2}\b|\[[0-9a-f]*:[0-9a-f:]+\]`),
	regexp.MustCompile(`\b\d+(\.\d+)*( ?(ms|s|sec|m|h|[kKMG]i?B))?\b`), // digits within a name stay: conv2d, C2065
	regexp.MustCompile(`\d{5,}`), // unless they are many: bucket48213
}

var (
	// heading is a line whose point comes in the next.
	heading = regexp.MustCompile(`:$|: Failure$|^\d+ failing$|^\d+\)$|^terminate called after|error C2220|panicked at \S+$`)
	// symbol is the part of a linker's or loader's message that does not depend on who needed it.
	symbol = regexp.MustCompile(`(undefined reference to|undefined symbol:|multiple definition of) .*`)
	// missingHeader is one error, whichever source a parallel build reaches first.
	missingHeader = regexp.MustCompile(`fatal error:( \S+: No such file| '\S+' file not found)|Cannot open include file: \S+`)
	// crash is a shell's notice, which reads the same whatever the bug.
	crash   = regexp.MustCompile(`Segmentation fault|core dumped`)
	word    = regexp.MustCompile(`[\pL\pN_]+`)
	generic = regexp.MustCompile(`(?i)^((error|errors|fatal|fail|failed|failure|failures|build|command|process|script|job|step|task|test|tests|the|a|an|with|has|was|in|some|see|above|for|details|occurred|unknown|exception|one|or|more|aborted) ?)*$`)
)

// signature hashes what tells the error at i from other errors.
func (d digest) signature(i int) string {
	text := d[i].body
	if heading.MatchString(text) {
		for _, j := range d.beside(i, 1, 1) {
			if d[j].kind != echo && d[j].kind != outcome {
				text += " " + d[j].body
			}
		}
	}
	if strings.Contains(text, "Sanitizer: ") { // only the last line of its report says where
		for _, j := range d.beside(i, 1, linesAfter) {
			if strings.HasPrefix(d[j].body, "SUMMARY: ") {
				text = d[j].body
				break
			}
		}
	}
	text = Mask(printable(text))
	for _, essence := range []*regexp.Regexp{symbol, missingHeader} {
		if part := essence.FindString(text); part != "" {
			text = part
			if essence == missingHeader { // its directory is part of its name
				text = strings.ReplaceAll(text, "/", " ")
			}
		}
	}
	if d[i].kind == failedTest {
		text = testName(text)
	}
	text = normalised(text)
	if isGeneric(text) || d[i].kind == problem && crash.MatchString(text) || vague.MatchString(d[i].body) {
		return ""
	}
	return hashOf(text)
}

// normalised gives the words of a masked text that do not vary from build to build.
func normalised(text string) string {
	text = demangled(text)
	for _, pattern := range variable {
		text = pattern.ReplaceAllString(text, " ")
	}
	return strings.Join(word.FindAllString(text, -1), " ")
}

// isGeneric tells whether normalised words say no more than that something failed.
func isGeneric(words string) bool { return generic.MatchString(words) }

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

var subtest = regexp.MustCompile(`^(\[  FAILED  \]|--- FAIL:) `)

// testName keeps the slashes in a parameterised test's name from being taken for directories.
func testName(text string) string {
	if subtest.MatchString(text) {
		return strings.ReplaceAll(text, "/", " ")
	}
	return text
}
