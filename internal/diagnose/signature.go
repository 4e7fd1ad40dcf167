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
	regexp.MustCompile(`\b(0x[0-9a-fA-F]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,})\b`),
	regexp.MustCompile(`\b\d+(\.\d+)*( ?(ms|s|sec|m|h|[kKMG]i?B))?\b`), // digits within a name stay: conv2d, C2065
}

var (
	// heading is a line whose point comes in the next.
	heading = regexp.MustCompile(`:$|: Failure$|^\d+ failing$|^terminate called after`)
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
			if d[j].kind != echo {
				text += " " + d[j].body
			}
		}
	}
	for _, essence := range []*regexp.Regexp{symbol, missingHeader} {
		if part := essence.FindString(text); part != "" {
			text = part
			if essence == missingHeader { // its directory is part of its name
				text = strings.ReplaceAll(text, "/", " ")
			}
		}
	}
	text = demangled(printable(text))
	if d[i].kind == failedTest {
		text = testName(text)
	}
	for _, pattern := range variable {
		text = pattern.ReplaceAllString(text, " ")
	}
	text = strings.Join(word.FindAllString(text, -1), " ")
	if generic.MatchString(text) || d[i].kind == problem && crash.MatchString(text) {
		return ""
	}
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
