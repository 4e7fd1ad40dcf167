package report

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// entry is a group of variants that failed alike, with the same verdicts.
type entry struct {
	variants []string
	FailedRun
}

// detail says how much of each entry is shown, apart from the excerpts.
type detail struct {
	cause    int // characters of a cause
	tests    int // names for each verdict
	children int
}

// details lists the levels of detail. The summary takes the first at which all entries fit.
var details = []detail{{cause: 400, tests: 10, children: 10}, {cause: 160, tests: 2, children: 2}, {cause: 80, children: 1}}

// section is the part of an entry that is about one build.
type section struct {
	text     string
	problems []string
	excerpt  []string
}

// failures explains each variant that has not passed, in at most room bytes.
func (w Writer) failures(s ci.State, evidence map[string]ci.Evidence, room int) string {
	return explainEntries(w.retries(s), w.entries(s, evidence), room)
}

// explainEntries appends the entries to text, within room bytes. All causes and verdicts get their space before any
// excerpt does.
func explainEntries(text string, entries []*entry, room int) string {
	const tooMany = "More failures do not fit here; each has its own check below.\n\n"
	room -= len(text) + len(tooMany)

	var sections []section
	for _, level := range details {
		size := 0
		sections = nil
		for _, e := range entries {
			sections = append(sections, e.sections(level)...)
		}
		for _, part := range sections {
			size += len(part.text)
		}
		if size <= room {
			break
		}
	}
	heads := ""
	for _, part := range sections {
		if room -= len(part.text); room < 0 {
			return text + heads + tooMany
		}
		heads += part.text
	}
	for i, part := range sections {
		more := part.details(room/(len(sections)-i), len(sections) <= 3)
		text, room = text+part.text+more, room-len(more)
	}
	return text
}

// retries says which variants ci-bot has started again by itself, and why. The table marks any that are left out.
func (w Writer) retries(s ci.State) string {
	var lines []string
	for _, v := range w.Project.Variants {
		if r := s.Current(v); r != nil && r.Retries > 0 && len(lines) < 10 {
			lines = append(lines, "🔁 "+code(v.Name)+" was started again by ci-bot after "+w.RetryReason(r)+".\n\n")
		} else if r != nil && r.MendedIn != "" && len(lines) < 10 {
			lines = append(lines, "🔁 "+code(v.Name)+" was started again by ci-bot, since "+code(r.Base)+" is mended at "+build.Short(r.MendedIn)+".\n\n")
		}
	}
	return strings.Join(lines, "")
}

// RetryReason says, in Markdown, what an automatic retry came after.
func (w Writer) RetryReason(r *ci.Run) string {
	infrastructure := "a failure of the infrastructure" + w.quoteLogLine(r.RetriedFor)
	switch flakes := "known flakes" + w.quoteTests(r.MustRetest()); {
	case r.ForFlakes == nil:
		return infrastructure
	case r.RetriedFor == "":
		return flakes
	default:
		return flakes + ", and then " + infrastructure
	}
}

// quoteTests lists tests after a colon, or returns "" if there are none or the project keeps them private.
func (w Writer) quoteTests(tests []ci.PlacedTest) string {
	if len(tests) == 0 || !w.Project.Failures.Excerpts {
		return ""
	}
	var names []string
	for _, test := range tests {
		names = append(names, code(test.Name))
	}
	return ": " + strings.Join(slices.Compact(names), ", ")
}

func (w Writer) entries(s ci.State, evidence map[string]ci.Evidence) (all []*entry) {
	alike := map[string]*entry{}
	for _, v := range w.Project.Variants {
		r := s.Current(v)
		if r == nil || r.Report == nil || r.Outcome != build.Failed && r.Outcome != build.Errored {
			continue
		}
		if state, _ := w.VariantState(s, v); state == Success { // it is overridden, replaced or skipped
			continue
		}
		failed := w.FailedRun(s, r, evidence[r.ID])
		key := fmt.Sprintf("%q", []any{failed.Verdict(), r.Report.Stage, r.Report.Tests, r.Report.Problems})
		for _, f := range r.Report.Failures() {
			if key += fmt.Sprintf("%q", f.FailureKey); f.Signature == "" || f.Child != nil {
				key = v.Name // it is like no other, or has links of its own
				break
			}
		}
		if alike[key] == nil {
			alike[key] = &entry{FailedRun: failed}
			all = append(all, alike[key])
		}
		alike[key].variants = append(alike[key].variants, code(v.Name))
	}
	return all
}

// sections gives the entry's text, beginning with its cause.
func (e entry) sections(level detail) []section {
	own, children := e.Builds[0], e.Builds[1:]
	first := section{text: "#### ❌ " + joinAtMost(e.variants, 8) + "\n\n", excerpt: own.Excerpt}
	if len(e.Problems) > 0 {
		first.text, first.problems = first.text+escape.Replace(clip(oneLine(e.Problems[0]), level.cause+100))+"\n\n", e.Problems[1:]
	} else {
		first.text += causeBlock(e.Cause, level)
	}
	first.text += own.verdicts(e.Cause, level)
	all := []section{first}

	// The children whose failures are not excused come first, so that they are the last to be left out.
	unexcused := func(b FailedBuild) bool {
		return slices.ContainsFunc(b.Groups, func(g VerdictGroup) bool { return !g.Excused })
	}
	children = slices.Concat(slices.DeleteFunc(slices.Clone(children), func(b FailedBuild) bool { return !unexcused(b) }), slices.DeleteFunc(slices.Clone(children), unexcused))
	shown := children[:min(len(children), level.children)]
	for _, child := range shown {
		text := "##### Child build [" + code(child.Name) + "](<" + child.URL + ">)\n\n"
		if child.Cause != e.Cause {
			text += causeBlock(child.Cause, level)
		}
		all = append(all, section{text: text + child.verdicts(child.Cause, level), excerpt: child.Excerpt})
	}
	last := &all[len(all)-1]
	if more := len(children) - len(shown); more > 0 {
		last.text += fmt.Sprintf("Failed child builds that are not shown here: %d.\n\n", more)
	}
	if e.Note != "" {
		last.text += e.Note + "\n\n"
	}
	return all
}

// causeBlock shows a failure's one line as code that wraps, unlike a fenced block.
func causeBlock(cause string, level detail) string {
	if cause = oneLine(cause); cause == "" {
		return ""
	}
	return "> `" + clip(strings.ReplaceAll(cause, "`", "'"), level.cause) + "`\n\n"
}

// verdicts gives the build's stage, and each verdict with the failures that it is about. It does not repeat the cause
// that has been shown above it.
func (b FailedBuild) verdicts(shownCause string, level detail) (text string) {
	if b.Stage != "" {
		text = "Failed in the stage " + code(b.Stage) + ".\n\n"
	}
	grouped := 0
	for _, g := range b.Groups {
		text += g.Text + "\n\n"
		if g.Error != "" && g.Error != shownCause && g.Kind != ci.Infrastructure {
			text += causeBlock(g.Error, level)
		}
		names := make([]string, len(g.Tests))
		for i, test := range g.Tests {
			names[i] = test.Name
		}
		text, grouped = text+failedTests(names, len(names), level), grouped+len(names)
	}
	if grouped == 0 { // a report of an older format has one verdict for all its tests
		return text + failedTests(b.Tests, b.FailedTests, level)
	} else if more := b.FailedTests - grouped; more > 0 {
		text += fmt.Sprintf("Failed tests with no verdict: %d.\n\n", more)
	}
	return text
}

// failedTests names the first few of count tests.
func failedTests(names []string, count int, level detail) string {
	names = each(names[:min(len(names), level.tests)], code)
	switch more := count - len(names); {
	case count == 0 && len(names) == 0:
		return ""
	case len(names) == 0:
		return fmt.Sprintf("Failed tests: %d.\n\n", count)
	case more > 0:
		return fmt.Sprintf("Failed tests: %s and %d more.\n\n", strings.Join(names, ", "), more)
	}
	return "Failed tests: " + strings.Join(names, ", ") + ".\n\n"
}

// details gives what fits of the further broken rules and the excerpt, in that order.
func (s section) details(room int, unfolded bool) (text string) {
	for _, problem := range s.problems {
		if line := escape.Replace(clip(oneLine(problem), 500)) + "\n\n"; len(text)+len(line) <= room {
			text += line
		}
	}
	return text + logExcerpt(s.excerpt, room-len(text), unfolded)
}

var fenceEscaper = strings.NewReplacer("````", "''''", "\n", " ", "\r", " ")

// logExcerpt formats as many lines as fit in room bytes, as a collapsible block.
func logExcerpt(lines []string, room int, unfolded bool) string {
	opening := "<details><summary>From the log</summary>\n\n"
	if unfolded {
		opening = "<details open><summary>From the log</summary>\n\n"
	}
	// No line can close a fence of four backticks once none has four in a row.
	opening, closing := opening+"````text\n", "````\n\n</details>\n\n"
	body := ""
	for _, line := range lines {
		line = fenceEscaper.Replace(line) + "\n"
		left := room - len(opening) - len(body) - len(closing)
		if len(line) > left {
			if body == "" && left > 40 {
				body = strings.ToValidUTF8(line[:left-4], "") + "…\n"
			}
			break
		}
		body += line
	}
	if body == "" {
		return ""
	}
	return opening + body + closing
}
