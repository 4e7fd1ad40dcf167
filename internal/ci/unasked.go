package ci

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// The builds of a search and of a victim are unasked: no person and no push called for them. Each waits for a ticket
// before its run is made, so a run that exists never waits for the budget, and a command never waits behind one.

// maxRerunsUnderWay paces the reruns of victims, so that a mend does not fill every machine.
const maxRerunsUnderWay = 5

// Ticket is a request for one unasked build, which waits until the store grants it.
type Ticket struct {
	// ID becomes the id of the run, so that asking again after a crash spends no more of the budget.
	ID      string      `json:"id"`
	Variant string      `json:"variant"`
	Since   time.Time   `json:"since"`
	Delay   TicketDelay `json:"delay,omitempty"` // the store's last answer
}

// TicketDelay says why an unasked build may not start yet. It is empty if it may. The API shows its values.
type TicketDelay string

// The delays.
const (
	BudgetSpent  TicketDelay = "budget"
	OthersWait   TicketDelay = "people"
	EnoughReruns TicketDelay = "pace"
	UnderPause   TicketDelay = "pause"
)

// TakeTicket asks the store whether an unasked build may start, and has it counted against the day's budget if so.
type TakeTicket struct {
	call.Returns[TicketDelay]
	Run, Job string
	Rerun    bool // it is a victim's
	Budget   int
	// Scheduled asks only whether others wait. It takes no ticket, since a schedule sets its own number of builds.
	Scheduled bool
}

func (r TakeTicket) Key() call.Key { return whileFresh("ticket", r.Run) }

// Load is what the store knows of a repository's builds, on all replicas.
type Load struct {
	Today   int      // unasked builds since midnight, UTC
	Reruns  int      // victims' reruns that have a machine, or wait for one
	Waiting []string // the variants that have a run which waits for a machine
}

// Delay decides whether the build may start.
func (r TakeTicket) Delay(load Load) TicketDelay {
	ofJob := func(variant string) bool { return variant == r.Job || strings.HasPrefix(variant, r.Job+"/") }
	switch {
	case load.Today >= r.Budget && !r.Scheduled:
		return BudgetSpent
	case slices.ContainsFunc(load.Waiting, ofJob):
		return OthersWait
	case r.Rerun && load.Reruns >= maxRerunsUnderWay:
		return EnoughReruns
	}
	return ""
}

// PlaceInLine orders the runs that wait for a slot of a job with maxConcurrent. An unasked or scheduled one comes after all others.
func (r *Run) PlaceInLine() time.Time {
	if r.Unasked || r.Scheduled {
		return r.Slot.Since.AddDate(100, 0, 0)
	}
	return r.Slot.Since
}

// awaitTicket reports whether an unasked build of a variant may start now, and returns the id that its run must get.
// reason tells the subject's tickets apart.
func (d *decision) awaitTicket(ticket *Ticket, retry *call.Retry, v *matrix.Variant, reason string) (id string, granted bool) {
	rerun := d.s.Subject.IsPR()
	if ticket.Variant != v.Name {
		sum := sha256.Sum256(fmt.Append(nil, d.s.Subject, " ", reason, " ", d.s.Serial, " ", v.Name, " ", d.Now.UnixNano()))
		if *ticket = (Ticket{ID: fmt.Sprintf("%x", sum[:10]), Variant: v.Name, Since: d.Now}); !rerun {
			ticket.ID = build.TrialPrefix + ticket.ID
		}
	}
	// A run that was made during a pause would be released ahead of those that people ask for later.
	switch {
	case d.observed.Pauses.Of(v.Name).Paused:
		ticket.Delay = UnderPause
	case d.observed.Pauses.isReleasing(v.Name, d.Now):
		ticket.Delay = OthersWait
	default:
		result, ok := call.ReadWithRetry(d.Step, TakeTicket{Run: ticket.ID, Job: v.Job.Name, Rerun: rerun, Budget: d.project.Breakages.BuildsPerDay}, retry)
		if !ok {
			return "", false
		}
		ticket.Delay = result.Value
	}
	if ticket.Delay != "" {
		d.pollStore(ticket.Since)
		return "", false
	}
	id, *ticket = ticket.ID, Ticket{}
	return id, true
}

// pollStore has the subject decide again, and so read the store again. The longer the wait has been, the later.
func (d *decision) pollStore(since time.Time) {
	d.WakeAt(d.Now.Add(d.PollInterval(since, time.Second, time.Minute)))
}

// The kinds of audit entry for what ci-bot does unasked.
const (
	auditSearch = "search"
	auditVictim = "victim rerun"
)

func (d *decision) auditUnasked(kind, rule string, r *Run, reason string) {
	d.audit(Entry{Kind: kind, Who: "ci-bot", Commit: r.SHA, Rule: rule, About: []string{r.Variant}, Reason: reason})
}
