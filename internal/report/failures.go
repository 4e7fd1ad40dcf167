package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
)

// failure is the variants that failed alike, with the same verdict.
type failure struct {
	variants []string
	verdict  string
	report   *ci.Report
}

// failures explains each variant that has not passed, in at most room bytes.
// Every one gets its verdict before any gets its excerpt.
func (w Writer) failures(s ci.State, evidence map[string]ci.Evidence, room int) string {
	var all []*failure
	var retried []string
	alike := map[[2]string]*failure{}
	for _, v := range w.Project.Variants {
		r := s.Current(v)
		if r != nil && r.Retries > 0 && len(retried) < 10 {
			retried = append(retried, "🔁 "+code(v.Name)+" was started again by ci-bot after a failure of the infrastructure"+w.quoting(r.RetriedFor)+".\n\n")
		}
		if r == nil || r.Report == nil || r.Outcome != ci.Failed && r.Outcome != ci.Errored {
			continue
		}
		verdict := w.Verdict(s, r, evidence[r.ID])
		key := [2]string{cmp.Or(r.Report.Signature, v.Name), verdict + strings.Join(slices.Concat(r.Report.Tests, r.Report.Problems), "")}
		if alike[key] == nil {
			alike[key] = &failure{verdict: verdict, report: r.Report}
			all = append(all, alike[key])
		}
		alike[key].variants = append(alike[key].variants, code(v.Name))
	}

	const tooMany = "More failures do not fit here; each has its commit status.\n\n"
	text, heads := strings.Join(retried, ""), make([]string, len(all))
	room -= len(text) + len(tooMany)
	for i, f := range all {
		heads[i] = "#### ❌ " + few(f.variants, 8) + "\n\n" + f.verdict + "\n\n"
		if room -= len(heads[i]); room < 0 {
			return text + strings.Join(heads[:i], "") + tooMany
		}
	}
	for i, f := range all {
		details := w.details(f.report, room/(len(all)-i), len(all) <= 3)
		text, room = text+heads[i]+details, room-len(details)
	}
	return text
}

// quoting shows a line of a log, unless the project keeps its logs private.
func (w Writer) quoting(line string) string {
	if !w.Project.Failures.Excerpts {
		return ""
	}
	return ": " + code(line)
}

// Verdict says, in Markdown, whose fault the failure of a run with a report seems to be.
func (w Writer) Verdict(s ci.State, r *ci.Run, evidence ci.Evidence) string {
	v := s.Verdict(w.Project, r, evidence)
	var parts []string
	say := func(holds bool, format string, args ...any) {
		if holds {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	say(v.OnBase != "", "**Also fails on the base branch**: %s at %s has the same error.", code(r.Base), ci.Short(v.OnBase))
	say(v.OnPRs != nil, "**Also fails on other PRs**: %s.", numbers(v.OnPRs))
	say(v.FlakyHere, "**Flaky**: it both failed and passed on this commit.")
	say(v.FlakyOn != nil, "**Flaky**: on %s the same error went away with no new commit.", numbers(v.FlakyOn))
	say(v.Infrastructure, "**Infrastructure**%s.", w.quoting(r.Report.Infrastructure))
	say(v.Only != nil && !v.Infrastructure, "**Only in this variant**: it fails with %s, and its siblings without that passed.", strings.Join(each(v.Only, code), " and "))
	say(v.New && parts == nil, "**New in this PR**: recent builds of the base branch and of other PRs do not have this error.")
	switch {
	case parts != nil:
	case r.Report.Unread != "":
		return "**Unknown**: " + prose(r.Report.Unread) + "."
	case r.Report.Signature == "":
		return "**Unknown**: the log names no error that could be compared."
	default:
		return "**Unknown**: there is no other build to compare with yet."
	}
	return strings.Join(parts, " ")
}

// numbers names the first few and no count, so that each further one costs no edit.
func numbers(prs []int) string {
	var names []string
	for _, number := range prs[:min(len(prs), 5)] {
		names = append(names, fmt.Sprintf("#%d", number))
	}
	if len(prs) > len(names) {
		return strings.Join(names, ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

// details gives what fits of the broken rules, the failed tests and the excerpt, in that order.
func (w Writer) details(r *ci.Report, room int, unfolded bool) (text string) {
	add := func(part string) {
		if len(text)+len(part) <= room {
			text += part
		}
	}
	for _, problem := range r.Problems {
		add(escape.Replace(clip(oneLine(problem), 500)) + "\n\n")
	}
	if !w.Project.Failures.Excerpts {
		return text
	}
	if more := r.FailedTests - len(r.Tests); more > 0 {
		add(fmt.Sprintf("Failed tests: %s and %d more.\n\n", strings.Join(each(r.Tests, code), ", "), more))
	} else if len(r.Tests) > 0 {
		add("Failed tests: " + strings.Join(each(r.Tests, code), ", ") + ".\n\n")
	}
	add(folded(r.Excerpt, room-len(text), unfolded))
	return text
}

var unfenced = strings.NewReplacer("````", "''''", "\n", " ", "\r", " ")

// folded shows as many of the lines as fit, from the first on.
func folded(lines []string, room int, unfolded bool) string {
	opening := "<details><summary>From the log</summary>\n\n"
	if unfolded {
		opening = "<details open><summary>From the log</summary>\n\n"
	}
	// No line can close a fence of four backticks once none has four in a row.
	opening, closing := opening+"````text\n", "````\n\n</details>\n\n"
	body := ""
	for _, line := range lines {
		line = unfenced.Replace(line) + "\n"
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
