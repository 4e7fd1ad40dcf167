package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// BrokeRule stands for a run's description where the broken rules are listed beside it.
const BrokeRule = "Broke an artifact rule"

// maxTable leaves room for the failures.
const maxTable = 25_000

// table has a row for each variant. If they do not all fit, those that passed go first.
func (w Writer) table(s ci.State, evidence map[string]ci.Evidence) string {
	type row struct {
		text  string
		state State
	}
	rows, size := make([]row, len(w.Project.Variants)), 0
	for i, v := range w.Project.Variants {
		rows[i].text, rows[i].state = w.row(s, v, evidence)
		size += len(rows[i].text)
	}
	if size > maxTable {
		slices.SortStableFunc(rows, func(a, b row) int { return b.state.badness() - a.state.badness() })
	}
	var table strings.Builder
	table.WriteString("| Variant | State | Duration | Build |\n|---|---|---|---|\n")
	for i, r := range rows {
		if table.Len()+len(r.text) > maxTable {
			fmt.Fprintf(&table, "\n%d more variants do not fit here; each has its commit status.\n", len(rows)-i)
			break
		}
		table.WriteString(r.text)
	}
	return table.String()
}

func (w Writer) row(s ci.State, v *matrix.Variant, evidence map[string]ci.Evidence) (string, State) {
	label := code(v.Name)
	if v.Job.Trigger == config.TriggerManual {
		label += " (manual)"
	} else if v.Job.Optional {
		label += " (optional)"
	}
	state, text := w.VariantState(s, v)
	if state == "" {
		return "| " + label + " | ⚪ Not run | | |\n", Pending
	}
	r := cmp.Or(s.Current(v), &ci.Run{})
	if state == Failure && r.BrokeRule() {
		text = BrokeRule
	}
	duration, build := "", ""
	if !r.EndedAt.IsZero() && r.Number != 0 {
		duration = ci.Span(r.Duration)
		text = strings.TrimSuffix(text, " in "+duration)
	}
	if r.Retries > 0 {
		text += fmt.Sprintf(" (retry %d of %d)", r.Retries, max(w.Project.Failures.Retries, r.Retries))
	} else if r.Outcome == ci.Passed && evidence[r.ID].Reversed {
		text += " (flaky: it also failed on this commit)"
	}
	if r.Number != 0 {
		build = fmt.Sprintf("[build %d](<%s>)", r.Number, w.link(r))
	}
	sign := map[State]string{Success: "✅", Pending: "⏳", Error: "⚠️", Failure: "❌"}[state]
	return fmt.Sprintf("| %s | %s %s | %s | %s |\n", label, sign, prose(text), duration, build), state
}
