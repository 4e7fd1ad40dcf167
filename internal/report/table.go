package report

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// BrokeRule replaces a run's description wherever the broken rules are listed beside it.
const BrokeRule = "Broke an artifact rule"

// maxTable is the longest table of variants, in bytes. It leaves room in the summary for the failures.
const maxTable = 25_000

var signs = map[State]string{Success: "✅", Pending: "⏳", Error: "⚠️", Failure: "❌"}

// table returns the table of variants. Manual variants that nobody has asked for are only counted. If the rows do
// not all fit, those that passed are the first to be left out.
func (w Writer) table(s ci.State, evidence map[string]ci.Evidence) string {
	type row struct {
		text  string
		state State
	}
	var rows []row
	var unasked []*matrix.Variant
	size := 0
	for _, v := range w.Project.Variants {
		if state, _ := w.VariantState(s, v); state == "" && v.Job.Trigger == config.TriggerManual && !s.Requirement(w.Project, v).Required() {
			unasked = append(unasked, v)
			continue
		}
		text, state := w.row(s, v, evidence)
		rows, size = append(rows, row{text, state}), size+len(text)
	}
	if size > maxTable {
		slices.SortStableFunc(rows, func(a, b row) int { return b.state.severity() - a.state.severity() })
	}
	var table strings.Builder
	table.WriteString("| Variant | State | Duration | Build |\n|---|---|---|---|\n")
	for i, r := range rows {
		if table.Len()+len(r.text) > maxTable {
			fmt.Fprintf(&table, "\n%d more variants do not fit here; each has its own check below.\n", len(rows)-i)
			break
		}
		table.WriteString(r.text)
	}
	return table.String() + unaskedNote(s, unasked)
}

// unaskedNote names the jobs of the manual variants that have no row, if they can run on this subject.
func unaskedNote(s ci.State, variants []*matrix.Variant) string {
	var jobs []string
	count := 0
	for _, v := range variants {
		if v.Job.IsFor(s.Facts.Destination()) {
			jobs, count = append(jobs, code(v.Job.Name)), count+1
		}
	}
	switch count {
	case 0:
		return ""
	case 1:
		return "\nOne more variant, of " + jobs[0] + ", runs only when a command names it.\n"
	}
	return fmt.Sprintf("\n%d more variants, of %s, run only when a command names them.\n", count, joinAtMost(slices.Compact(jobs), 10))
}

func (w Writer) row(s ci.State, v *matrix.Variant, evidence map[string]ci.Evidence) (string, State) {
	label := code(v.Name)
	switch requirement := s.Requirement(w.Project, v); {
	case requirement.Request != ci.Request{}:
		label += " (asked for)"
	case v.Job.Trigger == config.TriggerManual:
		label += " (manual)"
	case v.Job.Optional:
		label += " (optional)"
	}
	state, text := w.VariantState(s, v)
	if state == "" {
		return "| " + label + " | ⚪ Not run | | |\n", Pending
	}
	r := s.Current(v)
	if r == nil || s.Replacement(w.Project, v, w.Now) != nil { // a replaced variant's own build did not give the result
		r = &ci.Run{}
	}
	if state == Failure && r.BrokeRule() {
		text = BrokeRule
	}
	duration, link := "", ""
	if !r.EndedAt.IsZero() && r.Number != 0 {
		duration = build.Span(r.Duration)
		text = strings.TrimSuffix(text, " in "+duration)
	}
	if r.Retries > 0 {
		text += fmt.Sprintf(" (retry %d of %d)", r.Retries, max(w.Project.Failures.Retries, r.Retries))
	} else if r.Outcome == build.Passed && evidence[r.ID].Reversed {
		text += " (flaky: it also failed on this commit)"
	}
	if r.Number != 0 {
		link = fmt.Sprintf("[build %d](<%s>)", r.Number, w.link(r))
	} else if r.Reused != nil {
		link = fmt.Sprintf("[build %d](<%s>)", r.Reused.Number, w.link(r))
	}
	return fmt.Sprintf("| %s | %s %s | %s | %s |\n", label, signs[state], escapeProse(text), duration, link), state
}
