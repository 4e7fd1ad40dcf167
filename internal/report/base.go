package report

import (
	"fmt"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// testedBase says which commits of the base branch the results in the table are for. It goes by builds that have
// ended, so that it costs no edit of its own.
func (w Writer) testedBase(s ci.State) string {
	var bases []string
	variants := map[string][]string{}
	for _, v := range w.Project.Variants {
		if r := s.Current(v); r != nil && r.BaseSHA != "" && (r.Outcome == build.Passed || r.Outcome == build.Failed) {
			if !slices.Contains(bases, r.BaseSHA) {
				bases = append(bases, r.BaseSHA)
			}
			variants[r.BaseSHA] = append(variants[r.BaseSHA], code(v.Name))
		}
	}
	if len(bases) == 0 {
		return ""
	}
	return "\nBase of these builds: " + code(s.Facts.Base) + " at " + joinAtMost(each(bases, func(sha string) string {
		if len(bases) == 1 {
			return build.Short(sha)
		}
		return build.Short(sha) + " (" + joinAtMost(variants[sha], 3) + ")"
	}), 5) + ".\n"
}

// mergeProgress says what has been done so far for a request to merge.
func mergeProgress(s ci.State) (lines []string) {
	if s.Merge.Rounds > 0 {
		lines = append(lines, fmt.Sprintf("What was tested on too old a commit of %s has been started again (round %d of %d).", code(s.Facts.Base), s.Merge.Rounds, ci.MaxRounds))
	}
	if s.Queue.Accepted && !s.Queue.Leaving {
		lines = append(lines, "It is in GitHub's merge queue.")
	}
	return lines
}
