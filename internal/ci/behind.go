package ci

import (
	"fmt"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// MaxRounds is how often one request to merge has variants run again for merge.maxBehind.
const MaxRounds = 3

// RerunForMerge is the kind of the audit entry for one such round.
const RerunForMerge = "rerun before merging"

// baseIsRecent reports whether each pass that the open gate rests on is known to be within merge.maxBehind of the base's
// tip. It starts those that are not again or, after MaxRounds, ends the request.
func (d merger) baseIsRecent() bool {
	limit, m := d.project.Merge.MaxBehind, &d.s.Merge
	if limit == nil {
		return true
	}
	tip, ok := call.ReadWithRetry(d.Step, ReadTip{Branch: d.s.Facts.Base}, &m.Next)
	if !ok {
		return false
	}
	passes := d.countedPasses()
	var stale []*Run
	for _, r := range passes {
		for _, tested := range append([]string{r.BaseSHA}, r.UsedBases...) {
			behind, known := d.tooFarBehind(tested, tip.Value, *limit)
			if ok = ok && known; behind && !slices.Contains(stale, r) {
				stale = append(stale, r)
			}
		}
	}
	switch {
	case !ok:
	case len(stale) == 0:
		return true
	case m.Rounds >= MaxRounds:
		d.endRequest(fmt.Sprintf("The base branch moves too fast: after %d rounds of builds, they are again further behind it than merge.maxBehind (%d) allows", MaxRounds, *limit))
	default:
		d.rerunOn(tip.Value, d.withUsers(stale, passes))
	}
	return false
}

// tooFarBehind reports whether a tested base is over the limit. One that is unknown, or no longer on the branch, is.
func (d merger) tooFarBehind(tested, tip string, limit int) (behind, known bool) {
	if tested == tip || tested == "" {
		return tested != tip, true
	}
	retry := &d.s.Merge.Next
	result, ok := call.Read(d.Step, CompareCommits{Base: tested, Head: tip}, retry.At)
	if ok && result.Err != nil && !call.Is(result.Err, call.Missing) {
		d.BackOff(retry, result.Err)
		return false, false
	}
	return result.Value.Status != Ahead || result.Value.AheadBy > limit, ok
}

// countedPasses lists the runs that the open gate rests on, and those whose builds they were given as {needs.JOB}.
func (d merger) countedPasses() (passes []*Run) {
	add := func(r *Run) {
		if r != nil && r.Outcome == build.Passed && !slices.Contains(passes, r) {
			passes = append(passes, r)
		}
	}
	for _, v := range d.project.Variants {
		if _, overridden := d.s.Overrides[v.Name]; overridden || !d.s.Requirement(d.project, v).Required() {
			continue
		}
		runs := d.s.Replacement(d.project, v, d.Now)
		if runs == nil {
			runs = []*Run{d.s.Current(v)}
		}
		for _, r := range runs {
			add(r)
		}
	}
	for i := 0; i < len(passes); i++ {
		for _, need := range usedBy(d.project, passes[i]) {
			add(d.s.Current(need))
		}
	}
	return passes
}

// withUsers adds to the stale runs the passes that were given one of their builds.
func (d merger) withUsers(stale, passes []*Run) []*Run {
	for i := 0; i < len(stale); i++ {
		for _, r := range passes {
			if !slices.Contains(stale, r) && slices.Contains(usedBy(d.project, r), d.project.Variant(stale[i].Variant)) {
				stale = append(stale, r)
			}
		}
	}
	return stale
}

func (d merger) rerunOn(tip string, stale []*Run) {
	m := &d.s.Merge
	m.Rounds, m.Next, m.WaitsFor = m.Rounds+1, call.Retry{}, ""
	entry := Entry{Kind: RerunForMerge, Who: m.By, Rule: "merge.maxBehind"}
	for _, r := range stale {
		d.replace(r, Origin{By: m.By, ForMerge: true}).BaseSHA = tip
		entry.About = append(entry.About, r.Variant)
	}
	d.audit(entry)
	d.WakeAt(d.Now) // the next decision sends them
}
