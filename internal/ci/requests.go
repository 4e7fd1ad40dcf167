package ci

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Request records that a command or a label asked for a variant on a pull request. It outlasts pushes and the
// label, and ends only when a committer cancels the variant by name. Requests for manual jobs are recorded even if
// the gate ignores them, so that they count as soon as the config says "required: whenRun".
type Request struct {
	By    string    `json:"by,omitempty"`    // who gave the command
	Label string    `json:"label,omitempty"` // set if it was a label that asked
	At    time.Time `json:"at"`              // on GitHub's clock; for a label, an upper bound
	// Withdrawn marks a request that has ended while one of the job's labels is still there. The record is kept
	// until the label goes, so that the label does not ask again.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// withdrawalTopic is the topic in State.LatestCommand for the latest withdrawal of the request for a variant.
func withdrawalTopic(v *matrix.Variant) string { return "withdrawal of " + v.Name }

// request returns the request for a variant that is in force. A label counts even before followLabels has
// recorded it, as after an edit of the config.
func (s *State) request(v *matrix.Variant) (_ Request, ok bool) {
	if request, recorded := s.Requests[v.Name]; recorded {
		return request, !request.Withdrawn
	}
	if request, inherited := s.inheritedRequest(v); inherited {
		return request, true
	}
	label := s.Facts.labelFor(v.Job)
	return Request{Label: label, At: s.Facts.UpdatedAt}, label != ""
}

// inheritedRequest returns the latest request for what a variant was called before its job gained or lost an axis.
// Without it, that edit of the config would open the gate, and a requested merge would follow.
func (s *State) inheritedRequest(v *matrix.Variant) (latest Request, ok bool) {
	from := ""
	for name, request := range s.Requests {
		if job, _, _ := strings.Cut(name, "/"); job != v.Job.Name || strings.Count(name, "/") == len(v.Values) || request.Withdrawn {
			continue
		}
		fewer, more := strings.Split(name, "/"), strings.Split(v.Name, "/")
		if len(fewer) > len(more) {
			fewer, more = more, fewer
		}
		related := !slices.ContainsFunc(fewer, func(part string) bool { return !slices.Contains(more, part) })
		if related && request.At.After(s.LatestCommand[withdrawalTopic(v)]) && cmp.Or(request.At.Compare(latest.At), strings.Compare(name, from)) > 0 {
			latest, from = request, name
		}
	}
	return latest, from != ""
}

// wasWithdrawn reports whether a committer has cancelled a variant by name, and nothing has asked for it since.
func (s *State) wasWithdrawn(v *matrix.Variant) bool {
	_, requested := s.request(v)
	return !requested && !s.LatestCommand[withdrawalTopic(v)].IsZero()
}

// labelFor returns the first of a job's labels that the pull request has, or "".
func (f Facts) labelFor(job *config.Job) string {
	if i := slices.IndexFunc(job.PullLabels, f.HasLabel); i >= 0 {
		return job.PullLabels[i]
	}
	return ""
}

// setRequest stores a request. A withdrawn one is dropped unless a label would renew it.
func (d *decision) setRequest(v *matrix.Variant, request Request) {
	if request.Withdrawn && d.s.Facts.labelFor(v.Job) == "" {
		d.s.Requests = withoutEntry(d.s.Requests, v.Name)
	} else {
		d.s.Requests = withEntry(d.s.Requests, v.Name, request)
	}
}

// followLabels records the requests that labels make, and starts the variants whose label is new since the facts
// that were known before this decision.
func (d scheduler) followLabels(before Facts) {
	for _, v := range d.project.Variants {
		label := d.s.Facts.labelFor(v.Job)
		switch request, recorded := d.s.Requests[v.Name]; {
		case request.Withdrawn && label == "":
			d.setRequest(v, request)
		case !recorded && label != "":
			d.setRequest(v, Request{Label: label, At: d.s.Facts.UpdatedAt})
			// While BuildDue is set, startAutomatically has yet to start the head's variants, this one among them.
			if before.labelFor(v.Job) == "" && d.s.Active && d.s.Facts.Open() && !d.s.Facts.Draft && !d.s.BuildDue {
				d.startUnasked(v)
			}
		}
	}
}

// recordRequests notes which of these variants a run command asks for. A comment that is found late counts too,
// unless a withdrawal was written after it.
func (d commander) recordRequests(c *Comment, selection matrix.Selection, variants []*matrix.Variant) {
	for _, v := range variants {
		runsUnasked := v.Job.Trigger != config.TriggerManual && (len(v.Job.PullLabels) == 0 || !selection.Named[v])
		if runsUnasked || d.s.Subject.IsBranch() || c.Role < authz.NeededFor(v.Job) || d.s.LatestCommand[withdrawalTopic(v)].After(c.CreatedAt) {
			continue
		}
		request := Request{By: c.Author, At: c.CreatedAt}
		if last := d.s.Requests[v.Name]; last.At.After(request.At) {
			request.At = last.At
		}
		d.setRequest(v, request)
	}
}

// withdrawable lists the variants whose requests a committer's cancel command would withdraw.
func withdrawable(selection matrix.Selection) []*matrix.Variant {
	return slices.DeleteFunc(slices.Clone(selection.Variants), func(v *matrix.Variant) bool { return !selection.Named[v] || !v.Job.GatesOnRequest() })
}

// withdrawRequests ends the requests for the variants that a committer's cancel command names, but none that was
// made after the comment was written. As this can open the gate, the comment must be known to be unedited.
func (d commander) withdrawRequests(c *Comment, selection matrix.Selection, answer *Answer) {
	for _, v := range withdrawable(selection) {
		request, requested := d.s.request(v)
		if c.Role < max(authz.Committer, authz.NeededFor(v.Job)) || c.Unverified {
			if requested {
				answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: StillRequired})
			}
			continue
		}
		d.claimLatest(c, withdrawalTopic(v))
		switch {
		case !requested:
		case request.At.After(c.CreatedAt):
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: Overtaken})
		default:
			d.setRequest(v, Request{At: request.At, Withdrawn: true})
			answer.Items = append(answer.Items, Item{Variant: v.Name, Effect: NoLongerRequired})
		}
	}
}

// mayRequireMore reports whether a comment that has yet to be obeyed names a variant which the gate would then
// wait for.
func (d commander) mayRequireMore(c *Comment) bool {
	if c.Stage != Received {
		return false
	}
	return slices.ContainsFunc(c.For(d.project.Names(), d.observed.Login), func(command commands.Command) bool {
		if command.Verb != commands.Run {
			return false
		}
		selection, _ := d.interpret(command)
		return slices.ContainsFunc(selection.Variants, func(v *matrix.Variant) bool { return selection.Named[v] && v.Job.GatesOnRequest() })
	})
}
