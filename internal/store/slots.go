package store

import (
	"context"
	"slices"

	"ci-bot/internal/ci"
)

// Admission is a run that waits for a job with maxConcurrent, and for which a slot is now free.
type Admission struct {
	Subject ci.Subject
	Run     string
}

// admissions lists the runs that may take a slot, first come, first served. It also says which runs have one already.
// It reads one job's waiting line, or all lines if line is "".
func (t *tx) admissions(line string) (admitted []Admission, granted map[string]bool, err error) {
	type place struct {
		Admission
		line    string
		limit   int
		granted bool
	}
	which := "line = $1"
	if line == "" {
		which = "line > $1"
	}
	places, err := list(t, func(p *place) []any { return []any{subjectKey{&p.Subject}, &p.Run, &p.line, &p.limit, &p.granted} },
		`SELECT subject, id, line, line_most, granted FROM runs WHERE line <> '' AND `+which+`
		ORDER BY granted DESC, line_at, subject, serial`, line)
	ahead, granted := map[string]int{}, map[string]bool{}
	for _, p := range places {
		if granted[p.Run] = p.granted; !p.granted && ahead[p.line] < p.limit {
			admitted = append(admitted, p.Admission)
		}
		ahead[p.line]++
	}
	return admitted, granted, err
}

// lineOf names the waiting line of a run's job, or returns "" if the run neither waits for a slot nor holds one.
func lineOf(subject ci.Subject, r *ci.Run) string {
	if !r.InLine() {
		return ""
	}
	return subject.Repository + " " + r.Slot.Job
}

// Admissions lists the runs that would get a slot if they asked now.
func (s *Store) Admissions(ctx context.Context) (admitted []Admission, err error) {
	err = s.read(ctx, func(t *tx) error {
		admitted, _, err = t.admissions("")
		return err
	})
	return admitted, err
}

// TakeSlot reports whether a run has a slot, and gives it one if its turn has come. The run must have been saved as
// waiting. A lock serialises the callers on all replicas.
func (s *Store) TakeSlot(ctx context.Context, subject ci.Subject, r *ci.Run) (has bool, err error) {
	line := lineOf(subject, r)
	err = s.write(ctx, func(t *tx) error {
		if err := t.lock("line " + line); err != nil {
			return err
		}
		admitted, granted, err := t.admissions(line)
		if has = granted[r.ID]; err == nil && slices.Contains(admitted, Admission{subject, r.ID}) {
			has, err = t.execChanged(`UPDATE runs SET granted = TRUE WHERE id = $1 AND line <> ''`, r.ID)
		}
		return err
	})
	return has, err
}
