package commands

import (
	"regexp"
	"strconv"
	"strings"
)

// Clauses is what a command asks for straight after its list, beside an exception.
type Clauses struct {
	Options []Option `json:"options,omitempty"` // with -DUSE_X=OFF tests=conv*
	Pulls   []Pull   `json:"pulls,omitempty"`   // with owner/repo#12, or depends owner/repo#12
	Without []string `json:"without,omitempty"` // without owner/repo
	Branch  string   `json:"branch,omitempty"`  // on master
	// BranchUnsure says that the word after "on" does not look like a branch, and may be prose: "on Monday".
	BranchUnsure bool `json:"branchUnsure,omitempty"`
}

// Any reports whether there is a clause.
func (c Clauses) Any() bool { return len(c.Options)+len(c.Pulls)+len(c.Without) > 0 || c.Branch != "" }

// Option is a CMake flag or a parameter, as typed. Neither its name nor its value has been checked.
type Option struct {
	Flag  bool   `json:"flag,omitempty"` // it was written with -D
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// Pull is a pull request that a command names.
type Pull struct {
	Repository string `json:"repository,omitempty"` // none for "#12"
	Number     int    `json:"number"`
	Commit     string `json:"commit,omitempty"` // after an "@"
}

const (
	quote = "[`\"'“”‘’]*"
	// nextItem matches what separates one option or pull request from the next, or from the words that open their clause.
	nextItem = `^(?:` + gap + `|[,:\[]|(?i:and)` + gap + `)*` + quote
)

var (
	// beforeClause matches signs and words that may stand between a list and a clause, on its line and on the next that has any.
	beforeClause = func() *regexp.Regexp {
		const filler = `(?:` + gap + "|[,;.()*_`\"'”’—]|!+\\s|-+\\s|" +
			`(?:again|please|now|too|only|once\s+more|one\s+more\s+time|this\s+time|and|jobs?|builds?|variants?|of\s+them)[\s,]){0,12}`
		return regexp.MustCompile(`(?i)^` + filler + `(?:\n\s*` + filler + `)?`)
	}()
	clauseOpens = regexp.MustCompile(`(?i)^(?:but\s+)?(?:(without)|(?:together\s+|along\s+)?with|w/|using|use|set|flags?|options?|depend(?:s|ing)(?:\s+on)?)` +
		`(?:` + gap + `+(?:the|these|following|extra|cmake|flags?|options?|param(?:eter)?s?|arg(?:ument)?s?|prs?|pull\s+requests?)\b)*(?:[\s\p{Zs}:]|$)` +
		// What it opens may stand below, in a code block or a bullet list.
		"(?:\\s*(?:```\\w*\\n|[-*] ))?\\s*")
	// A flag with no value must be in capitals: "-David" is a signature.
	flag       = regexp.MustCompile(nextItem + `-D` + gap + `?(?:(\w[\w:.-]*)=("[^"\n]*"|\S*)|([A-Z][A-Z0-9_]*)\b)`)
	parameter  = regexp.MustCompile(nextItem + `(?:(-{0,2}[A-Za-z][\w.-]*) ?= ?("[^"\n]*"|\S+)|(--[a-z][\w-]*))`)
	pull       = regexp.MustCompile(nextItem + `(?:([\w.-]+(?:/[\w.-]+)?)?#|<?https?://[^/\s]+/([\w.-]+/[\w.-]+)/pull/)(\d{1,9})\b(?:@([0-9a-fA-F]{7,64})\b)?`)
	repository = regexp.MustCompile(nextItem + `([\w.-]+/[\w.-]*\w)(?:#\d+)?`)
	onBranch   = regexp.MustCompile(`(?i)^(?:but\s+)?on` + gap + `+(?:the` + gap + `+)?(branch` + gap + `+)?(` + quote + `)([\w./+-]*\w)` + quote + `(` + gap + `+branch\b)?`)
	branchLike = regexp.MustCompile(`(?i)^(?:master|main|trunk|develop|\d+\..*|[a-z].*(?:[/_]|\d).*|(?:release|feature|stable|branch)-.*)$`)
	// ownBranch holds the words that make "on this branch" the pull request's own.
	ownBranch = wordSet("this my our current same pr it that head")
	// endsSentence matches if nothing of a sentence is left.
	endsSentence = regexp.MustCompile("^(?:" + gap + "|[`\"'”’)\\]])*(?:$|\n|[.!](?:\\s|$))")
)

// clauses reads the clauses that text opens with, and returns what follows them.
func (c *Command) clauses(text string) (after string) {
	for range MaxWords {
		between := beforeClause.FindString(text)
		apart := strings.ContainsAny(between, ".!\n")
		rest, ok := c.clause(text[len(between):], apart)
		if !ok {
			rest, ok = c.exception(text[len(between):], apart)
		}
		if !ok {
			break
		}
		text = rest
	}
	return text
}

// clause reads one clause. If apart is set, the text starts a sentence or a line of its own. It then counts
// only if the clause fills that and clearly continues the command: "Depends on #45" and "On master it passes"
// are remarks.
func (c *Command) clause(text string, apart bool) (after string, ok bool) {
	if c.Verb == Override || c.Verb == OverrideCancel {
		return "", false
	}
	if m := onBranch.FindStringSubmatch(text); m != nil {
		if after = text[len(m[0]):]; apart || ownBranch[strings.ToLower(m[3])] || goesOnAsProse(after) {
			return "", false
		}
		sure := m[1] != "" || m[2] != "" || m[4] != "" || branchLike.MatchString(m[3])
		c.Branch, c.BranchUnsure = m[3], !sure && len(c.Words) > 0
		return after, true
	}
	var read Clauses
	opens, without := "", false
	if m := clauseOpens.FindStringSubmatch(text); m != nil {
		opens, without = m[0], m[1] != ""
	}
	// A clause with no opening word must start with a flag or, after a list in brackets, with a parameter.
	// After a list without brackets, "os=linux" is a label.
	bare := opens == "" && !flag.MatchString(text)
	if bare && (apart || !c.Bracketed || !parameter.MatchString(text)) {
		return "", false
	}
	after = text[len(opens):]
	for range MaxWords {
		length := read.item(after, without)
		if length == 0 {
			break
		}
		after = after[length:]
	}
	isRemark := (apart || bare) && !endsSentence.MatchString(after) || apart && read.Options == nil && !strings.HasPrefix(strings.ToLower(text), "with")
	if !read.Any() || isRemark {
		return "", false
	}
	c.Options, c.Pulls, c.Without = append(c.Options, read.Options...), append(c.Pulls, read.Pulls...), append(c.Without, read.Without...)
	return after, true
}

// item reads the option, pull request or repository that text opens with, and returns its length.
func (c *Clauses) item(text string, without bool) (length int) {
	value := func(typed string) string {
		return strings.Trim(strings.TrimRight(strings.TrimSuffix(typed, "**"), "`'”’)].,;!"), `"`)
	}
	if m := flag.FindStringSubmatch(text); m != nil {
		c.Options = append(c.Options, Option{Flag: true, Name: m[1] + m[3], Value: value(m[2])})
		return len(strings.TrimRight(m[0], ".!"))
	}
	if m := parameter.FindStringSubmatch(text); m != nil {
		c.Options = append(c.Options, Option{Name: m[1] + m[3], Value: value(m[2])})
		return len(strings.TrimRight(m[0], ".!"))
	}
	if m := repository.FindStringSubmatch(text); m != nil && without {
		c.Without = append(c.Without, m[1])
		return len(m[0])
	}
	if m := pull.FindStringSubmatch(text); m != nil && !without {
		number, _ := strconv.Atoi(m[3]) // nine digits at most
		c.Pulls = append(c.Pulls, Pull{Repository: m[1] + m[2], Number: number, Commit: strings.ToLower(m[4])})
		return len(m[0])
	}
	return 0
}
