package ci

import (
	"time"
)

// A reading of GitHub can be older than the delivery that caused it. So a delivery
// leaves an expectation, and GitHub is read again until the two agree.
const (
	// lagPatience limits the wait when the reading is certainly older than the delivery.
	lagPatience = 2 * time.Minute
	// tiePatience limits the wait when either may be the older, as when both are from the same second.
	tiePatience = 5 * time.Second
)

// Expectation is how a subject stood when GitHub sent a delivery or a listing. It is
// never acted on. It only tells that a reading is out of date.
type Expectation struct {
	Facts Facts `json:"facts"` // those that Facts.Agrees compares, Labels and UpdatedAt
	// Before is the head that a push replaced.
	Before  string    `json:"before,omitempty"`
	HeardAt time.Time `json:"heardAt,omitzero"`
}

// expect records what a delivery or a listing said, unless something newer is known.
func (d headTracker) expect(e Expectation) {
	if d.s.Facts.Known() && e.Facts.SHA != d.s.Facts.SHA && e.Facts.UpdatedAt.After(d.s.HeadSeenAt) {
		d.noteNewHead() // even if the old one is pushed back before the next reading
	}
	// Deliveries come in any order.
	last := d.s.Expected
	followsIt := last.Before == e.Facts.SHA && last.Facts.UpdatedAt.Equal(e.Facts.UpdatedAt) || d.s.Subject.IsBranch() && last.Facts.Closed
	if !e.Facts.UpdatedAt.Before(last.Facts.UpdatedAt) && !e.Facts.UpdatedAt.Before(d.s.Facts.UpdatedAt) && !followsIt {
		e.HeardAt = d.Now
		d.s.Expected = e
	}
}

// lagging reports whether a reading is from a copy that is behind what GitHub has already said.
func (d headTracker) lagging(f Facts) bool {
	if f.UpdatedAt.Before(d.s.Facts.UpdatedAt) && !d.agree(f, d.s.Facts) || d.s.Facts.Merged && !f.Merged {
		return true
	}
	e := d.s.Expected
	if e.HeardAt.IsZero() {
		return false
	}
	var agrees, older, newer bool
	if d.s.Subject.IsBranch() { // a branch has no UpdatedAt to compare
		agrees = f.Closed == e.Facts.Closed && (f.Closed || !f.Overtaken)
		shownBefore := d.s.Facts.Tip == e.Facts.SHA // then the branch has really moved on, or is gone
		older = (f.Tip == "" || f.Tip == e.Before) && !shownBefore || e.Facts.Closed
	} else {
		if e.Facts.StackBase == "" { // most deliveries leave the stack out
			e.Facts.StackBase = f.StackBase
		}
		agrees, newer = d.agree(f, e.Facts), f.UpdatedAt.After(e.Facts.UpdatedAt)
		older = f.UpdatedAt.Before(e.Facts.UpdatedAt)
		newer = newer && f.SHA != e.Before // a comment can move the time before the head has caught up
	}
	waited := d.Now.Sub(e.HeardAt)
	return !agrees && !newer && (waited < tiePatience || older && waited < lagPatience)
}
