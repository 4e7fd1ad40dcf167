package ci

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// Pin is one commit of another repository that a run is built with.
type Pin struct {
	Repository string `json:"repository"` // owner/name, in lower case
	Commit     string `json:"commit"`
	// Private says that the repository is, so that neither the commit nor a build's log may be shown.
	Private bool `json:"private,omitempty"`
}

// Companion is another repository's pull request, at one commit, that a pull request is tested with. It stays across
// pushes, and keeps the gate closed until it has merged at that commit.
type Companion struct {
	Pin
	Number int    `json:"number"`
	By     string `json:"by"` // who pinned it

	Facts     CompanionFacts `json:"facts"`
	LookedAt  time.Time      `json:"lookedAt"`
	ChangedAt time.Time      `json:"changedAt"` // when it was pinned, or last seen to change
	// Unreadable says that GitHub hid it from ci-bot at the last look.
	Unreadable bool `json:"unreadable,omitempty"`
}

// CompanionFacts is all that ci-bot reads of a companion. It has no title or branch, so those cannot show anywhere.
type CompanionFacts struct {
	Head    string `json:"head"`
	Closed  bool   `json:"closed,omitempty"`
	Merged  bool   `json:"merged,omitempty"`
	Private bool   `json:"private,omitempty"`
	ETag    string `json:"etag,omitempty"`
}

// Name is "owner/name#12".
func (c Companion) Name() string { return fmt.Sprintf("%s#%d", c.Repository, c.Number) }

// Landed reports whether the companion has merged at the pinned commit, which is final.
func (c Companion) Landed() bool { return c.Facts.Merged && c.Facts.Head == c.Commit }

func (p Pin) same(other Pin) bool {
	return p.Repository == other.Repository && p.Commit == other.Commit
}

// pinsFor returns what a run is built with if it is sent now, in the order of the repositories' names.
func (s *State) pinsFor(r *Run) []Pin {
	if r.ofBaseCommit() {
		return nil
	}
	return s.pins()
}

func (s *State) pins() (pins []Pin) {
	for _, c := range s.Companions {
		pins = append(pins, c.Pin)
	}
	return pins
}

// lacksCompanion reports whether a run has been sent with other companions than a new one would be.
func (s *State) lacksCompanion(r *Run) bool {
	return !r.Unsent() && !slices.EqualFunc(r.Companions, s.pinsFor(r), Pin.same)
}

// needAskingAgain reports whether only a run command may repeat these runs. That is so if the job of one is not open to
// authors, who may since have pinned a companion that nobody with the job's role has seen.
func (s *State) needAskingAgain(p *matrix.Project, runs ...*Run) bool {
	return slices.ContainsFunc(runs, func(r *Run) bool {
		return s.lacksCompanion(r) && authz.NeededFor(p.Variant(r.Variant).Job) > authz.Needed(commands.Run)
	})
}

// CompanionsKey is equal for runs with the same companions. It has no spaces, and is empty if there are none.
func (r *Run) CompanionsKey() (key string) {
	for _, pin := range r.Companions {
		key += "+" + pin.Repository + "@" + pin.Commit
	}
	return key
}

// Publishable returns what may be shown of a run's report. With a private companion that is none of its text, since a
// log can quote the companion's code, and a broken artifact rule can name its symbols.
func (r *Run) Publishable(report Report) Report {
	if !slices.ContainsFunc(r.Companions, func(pin Pin) bool { return pin.Private }) {
		return report
	}
	if r.Examining != OfLog {
		var problems []string
		for _, problem := range report.Problems {
			file, _, _ := strings.Cut(problem, ": ")
			problems = append(problems, file+": a rule is broken. How is not shown, as the build includes a private repository")
		}
		report.Problems = slices.Compact(problems)
		return report
	}
	const why = "The log is not quoted, as the build includes a private repository"
	if report.OnlyInfrastructure() != "" { // that may still be retried
		return Report{Infrastructure: why}
	}
	return Report{Unread: why}
}

// orderCompanions adds the parameters that carry these commits to an order.
func (d *decision) orderCompanions(order *build.Order, pins []Pin) {
	parameters := map[string]string{}
	for _, pin := range pins {
		name, _ := d.project.Companions.Get(pin.Repository) // followCompanions drops one that the config lacks
		parameters[name] = pin.Commit
	}
	require(order, parameters)
}

// gateCompanions adds to a gate the companions that it waits for, and counts those that are overridden.
func (s *State) gateCompanions(g *Gate) {
	for _, c := range s.Companions {
		switch _, overridden := s.Overrides[c.Repository]; {
		case c.Landed():
		case overridden:
			g.Overridden++
		default:
			g.Companions = append(g.Companions, c.Name())
		}
	}
}

// lostCompanions lists those of a gate's companions that ci-bot will not see merged unless somebody acts. That a private
// one was closed is not for everyone to know.
func (s *State) lostCompanions(g Gate) (lost []string) {
	for _, c := range s.Companions {
		if (c.Unreadable || c.Facts.Closed && !c.Private) && slices.Contains(g.Companions, c.Name()) {
			lost = append(lost, c.Name())
		}
	}
	return lost
}

// companion returns the place in State.Companions of a repository's companion, or -1.
func (s *State) companion(repository string) int {
	return slices.IndexFunc(s.Companions, func(c Companion) bool { return c.Repository == repository })
}

// dropCompanion ends a pin and all that rested on it: the runs that were sent with it, its override, and the request
// to merge.
func (d *decision) dropCompanion(c Companion, why string) {
	d.s.Companions = slices.DeleteFunc(slices.Clone(d.s.Companions), func(other Companion) bool { return other.Repository == c.Repository })
	d.dropOverride(c.Repository)
	d.merger().endRequest(why)
	for _, r := range d.s.Runs {
		if !r.Unsent() && slices.ContainsFunc(r.Companions, c.same) {
			r.supersede(why, d.Now)
		}
	}
}

func (d *decision) dropOverride(name string) {
	d.s.Overrides = withoutEntry(d.s.Overrides, name)
}

// CompanionDropped is the notice that passes have stopped counting, for a cause that no command here gave.
const CompanionDropped NoticeKind = "companion dropped"

// The longest pause between two looks at a companion. A look that finds no change costs none of GitHub's quota.
const (
	awaitedCompanionPause = 5 * time.Minute // if the gate waits for nothing but companions
	companionPause        = time.Hour
)

// followCompanions takes in what is new of the companions. It drops those that can no longer merge at the pinned
// commit, or have left the config.
func (d headTracker) followCompanions() {
	for _, c := range d.s.Companions {
		why := ""
		if _, listed := d.project.Companions.Get(c.Repository); !listed {
			why = "The config no longer allows the companion " + c.Name()
		} else if c = d.takeReading(c); c.Facts.Merged && !c.Landed() {
			why = "The companion " + c.Name() + " was merged at another commit than the pinned one"
		}
		if why != "" && d.s.Facts.Open() {
			d.notify(Notice{Kind: CompanionDropped, By: d.s.Facts.Author, Commit: d.s.Facts.SHA, Reason: why})
			d.audit(Entry{Kind: string(CompanionDropped), Who: c.By, Rule: why, About: []string{c.Name()}})
			d.dropCompanion(c, why)
		}
	}
}

func (c Companion) read() ReadCompanion {
	return ReadCompanion{Repository: c.Repository, Number: c.Number, Last: c.Facts}
}

// takeReading stores the latest reading of a companion, whichever rule requested it, and returns the companion as it
// then stands.
func (d headTracker) takeReading(c Companion) Companion {
	if result, ok := call.Cached(d.Step, c.read(), c.LookedAt); ok && !c.Facts.Merged {
		c.LookedAt, c.Unreadable = result.AskedAt, hidden(result.Err)
		if now := result.Value; result.Err == nil {
			if now.Head != c.Facts.Head || now.Closed != c.Facts.Closed {
				c.ChangedAt = result.AskedAt
			}
			c.Facts, c.Private = now, c.Private || now.Private
		}
		d.s.Companions = slices.Clone(d.s.Companions)
		d.s.Companions[d.s.companion(c.Repository)] = c
	}
	return c
}

// pollCompanions reads the companions that have yet to merge, since their repositories may send ci-bot no deliveries.
func (d headTracker) pollCompanions() {
	for _, c := range d.s.Companions {
		if !c.Facts.Merged && d.s.Facts.Open() && d.WaitUntil(d.nextLookAt(c)) {
			d.Send(c.read())
		}
	}
}

// hidden reports whether GitHub answered that ci-bot may not see something.
func hidden(err error) bool { return call.Is(err, call.Missing) || call.Is(err, call.Denied) }

// nextLookAt says when to read a companion again. The longer it has been quiet, the longer the pause. A request to
// merge counts as a change, since people give one when they have just merged the companion.
func (d headTracker) nextLookAt(c Companion) time.Time {
	longest := companionPause
	if g := d.s.Gate(d.project, d.Now); len(g.Obstacles()) == len(g.Companions) {
		longest = awaitedCompanionPause
	}
	quiet := min(c.LookedAt.Sub(c.ChangedAt), c.LookedAt.Sub(d.s.Merge.At))
	return c.LookedAt.Add(max(min(quiet/4, longest), d.observed.Resync, time.Second))
}

// recheckCompanions reports whether each companion has been read since retry.At. followCompanions has by then acted on
// those readings. With the gate open, one that GitHub hides has merged or is overridden, and holds nothing up.
func (d headTracker) recheckCompanions(retry *call.Retry) (read bool) {
	read = true
	for _, c := range d.s.Companions {
		result, ok := call.Read(d.Step, c.read(), retry.At)
		if ok && result.Err != nil && !hidden(result.Err) {
			d.BackOff(retry, result.Err)
			return false
		}
		read = read && ok
	}
	return read
}
