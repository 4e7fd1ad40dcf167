package diagnose

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// masked stands where a secret was. Jenkins hides the credentials that it knows in the same way.
const masked = "****"

const (
	secretName = `(?i:(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|secret|private|account|signing|encryption|ssh|deploy|license)[_-]?key|;pwd|_auth|_pass|_pwd|_psw)(?:_[a-z0-9]+)?)`
	// sureName leaves out the bare word "token", which parsers use in their errors.
	sureName = `(?i:pass(?:word|wd|phrase)|secret|[a-z][_-]token|(?:auth|access)token|(?:api|access|secret|private)[_-]?key)`
	// nextArgument parts an option from its value, in a shell's trace or in the list that Python prints of a command.
	nextArgument = `(?: +|', ')`
	quotedValue  = `"(?:[^"\\\n]|\\.)+"?|'[^'\n]+'?`
)

// secretShapes each match a secret. What the first group matches comes before the secret, and what the second matches
// comes after it; both stay.
var secretShapes = compileAll(
	`(-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)(?s:.+?)(-----END [A-Z ]*-----|$)`,
	`(://[^\s/:"'<>]*:)[^\s/"<>]+(@)`,
	`(://[^\s/:@"'<>]+:)[^\s/\d"<>][^\s@"<>]*(@[\w-]+\.[\w.-]+)`, // a password with a slash in it
	`(://)[\w.~%-]{20,}(@)`,                                      // a token in place of the user's name
	`(?i)(\bauthori[sz]ation["']?\]?\s?[:=] *["']?(?:(?:basic|bearer|token|digest|negotiate|ntlm) +)?)[^\s"'][^"'\n]*`,
	`(?i)(\b(?:set-)?cookie: )[\w.-]+=[^"'\n]*`,
	`(\bBearer +)[\w.~+/=-]{16,}`,
	`\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,})`,
	`\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|dckr_pat_[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|sk-(?:proj|ant)-[\w-]{20,}|AKCp\w{40,})`,
	`\b(?:hf_[A-Za-z0-9]{30,}|sk-[A-Za-z0-9]{32,}|hvs\.[\w-]{20,}|sq[apu]_[0-9a-f]{40})`,
	`\beyJ[\w-]{10,}\.[\w.-]{10,}`, // a JSON Web Token
	`(hooks\.slack\.com/services/|discord\.com/api/webhooks/|webhook\.office\.com/)[\w/@-]+`,
	`(://[^\s/]*conda[^\s/]*/t/)[\w-]+`,
	`(?i)([?&](?:sig|signature|x-amz-signature|x-goog-signature|key)=)[^\s&"']+`,
	`([?&]\w*`+secretName+`=)[^\s&"']+`,
	`(`+secretName+`=)(?:`+quotedValue+`|[^\s="'][^\s"'&]*)`,
	`(`+secretName+` :?= )(?:`+quotedValue+`)`,
	`(`+secretName+`\\?["'] ?(?::|=>) ?)(?:\\"[^"\n]+"|`+quotedValue+`)`,
	`(?m)(`+sureName+`(?::| =) +)(?:`+quotedValue+`|[^\s"'(]+(\s*$|["'])|[\w.+/=-]{20,})`,
	`(?i)((?:\btoken|password|secret|x-jfrog-art-api): ?)[\w+/=-]{20,}[\w.+/=-]*`,
	`(<[\w.-]*`+sureName+`>)[^<\n]+(</)`,
	`(\\?"auth\\?": ?\\?")[\w+/=]{12,}`, // Docker's config.json
	`(\blogin \S+ password |\b(?:config|configure) set \S*`+sureName+` )\S+`,
	`((?:--[\w-]*`+sureName+`|--token|[ ']-(?:secret|password|storepass|keypass))`+nextArgument+`)(?:`+quotedValue+`|[^\s'-](?:[^\s']|'\w)*)`,
	`( -pass(?:in|out)? pass:)\S+`,
	`(\becho +(?:-n +)?)(?:`+quotedValue+`|\S+)( *\|.*--password-stdin)`,
	`(\b(?:curl|wget)\b.* (?:-u|--user|--proxy-user)[ =]?["']?[^\s:]+:)[^\s"']+`,
	`((?:\b(?:login|twine upload|conan user)\b[^;&|\n]*|\bsshpass) -p ?)(?:`+quotedValue+`|\S+)`,
	`('login', .*'-p', ')[^']+`,
	`(\bmysql\w* (?:[^;&|\n]* )?-p)(?:`+quotedValue+`|\S+)`,
)

// notSecret is a value that switches something on, says that there is none, or is the error of a test with a name
// such as test_password. Hiding it would hide the reason for a failure.
var notSecret = regexp.MustCompile(`^(?:(?i:none|null|nil|undefined|true|false|on|off|yes|no)|\d\d?|[A-Z][A-Za-z]+(?:Error|Exception))[,;)]*$`)

var secretFilter = newPrefilter(secretShapes)

func compileAll(patterns ...string) (compiled []*regexp.Regexp) {
	for _, p := range patterns {
		compiled = append(compiled, regexp.MustCompile(p))
	}
	return compiled
}

// Mask replaces secrets of well-known shapes with asterisks: passwords in URLs, tokens, keys, private key blocks,
// authorisation headers and NAME=secret pairs. The text may have many lines. Call Mask before cutting a text, since
// half a secret has no known shape.
func Mask(text string) string {
	for _, i := range slices.Compact(secretFilter.candidates(nil, []byte(text))) {
		text = maskShape(secretShapes[i], text)
	}
	return text
}

func maskShape(shape *regexp.Regexp, text string) string {
	var out strings.Builder
	done := 0
	for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
		start := match[0] + len(shape.ExpandString(nil, "${1}", text, match))
		end := match[1] - len(shape.ExpandString(nil, "${2}", text, match))
		if !notSecret.MatchString(text[start:end]) {
			out.WriteString(text[done:start] + masked)
			done = end
		}
	}
	return out.String() + text[done:]
}

var (
	keyBegins = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)
	keyLine   = regexp.MustCompile(`[A-Za-z0-9+/=]{40}|(^|\s)[A-Za-z0-9+/=]+['"]?$|^(Proc-Type|DEK-Info|Version|Comment): `)
)

// keyBlock finds the lines of a private key in a log, where each line is seen alone.
type keyBlock struct{ linesLeft int }

// holds tells whether the next line of the log is part of a key.
func (k *keyBlock) holds(text []byte) bool {
	const longestKey = 200 // lines
	switch {
	case k.linesLeft > 0 && bytes.Contains(text, []byte("-----END ")):
		k.linesLeft = 0
		return true
	case bytes.Contains(text, []byte("PRIVATE KEY")) && keyBegins.Match(text) && !bytes.Contains(text, []byte("-----END ")):
		k.linesLeft = longestKey
	case k.linesLeft > 0:
		k.linesLeft--
		return keyLine.Match(text) // another branch's lines can come in between
	}
	return false
}

// cutLine shortens a line to at most this many bytes. It drops the word that the cut would split, which could be half a secret.
func cutLine(text []byte, most int) []byte {
	if len(text) <= most {
		return text
	}
	text = text[:most]
	if space := bytes.LastIndexAny(text, " \t"); space > 0 {
		return text[:space]
	}
	if url := bytes.LastIndex(text, []byte("://")); url > 0 {
		return text[:url]
	}
	return text
}
