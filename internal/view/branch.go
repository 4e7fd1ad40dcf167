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
	Failed   int    `json:"failed"` // includes errors
	Variants []Cell `json:"variants"`
}

// Branch sums up a branch's health from its latest results.
func (v Viewer) Branch(name string, latest []*ci.Run) Branch {
	results := map[string]*ci.Run{}
	for _, r := range latest {
		results[r.Variant] = r
	}
	b := Branch{Name: name, State: Passed}
	tip := ci.State{Subject: ci.Branch(v.Project.Repository, name, ""), Facts: ci.Facts{Base: name}}
	for _, variant := range v.Project.Variants {
		requirement := tip.Requirement(v.Project, variant)
		c := Cell{Variant: variant.Name, State: NotRun, Description: "No result on this branch", Required: requirement.Required(), Exemption: requirement.Exemption}
		if r := results[variant.Name]; c.Exemption == ci.OtherBranch {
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
		case !c.Required:
		case c.State == Failed, c.State == Errored:
			b.State = Failed
		case c.State == NotRun && b.State == Passed:
			b.State = NotRun
		}
		b.Variants = append(b.Variants, c)
	}
	return b
}
