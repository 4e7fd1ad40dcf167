package view

import (
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Branch is a branch's health: each variant's latest pass, failure or error there.
type Branch struct {
	Name     string `json:"name"`
	State    State  `json:"state"` // of the required variants together
	Passed   int    `json:"passed"`
	Failed   int    `json:"failed"` // errors too
	Variants []Cell `json:"variants"`
}

// Branch weighs a branch's latest results.
func (v Viewer) Branch(name string, latest []*ci.Run) Branch {
	results := map[string]*ci.Run{}
	for _, r := range latest {
		results[r.Variant] = r
	}
	b := Branch{Name: name, State: Passed}
	for _, variant := range v.Project.Variants {
		c := Cell{Variant: variant.Name, State: NotRun, Description: "No result on this branch"}
		if r := results[variant.Name]; !variant.Job.IsFor(name) {
			c.State, c.Description = Skipped, "Not for this branch"
		} else if r != nil {
			_, c.Description = report.Describe(r)
			if c.State, c.Commit = stateOf(r), r.SHA; c.State == Passed {
				b.Passed++
			} else {
				b.Failed++
			}
		}
		switch {
		case !variant.Job.Gates():
		case c.State == Failed, c.State == Errored:
			b.State = Failed
		case c.State == NotRun && b.State == Passed:
			b.State = NotRun
		}
		b.Variants = append(b.Variants, c)
	}
	return b
}
