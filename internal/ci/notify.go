package ci

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/config"
)

const (
	// causePatience is how long a notice of a failure waits for the log to be read, so that it can give the cause.
	causePatience = 2 * time.Minute
	// oldResult is the age past which a result is no news. It keeps a project that turns notify on from getting a
	// comment on each of its old pull requests.
	oldResult = 24 * time.Hour
	// maxCauses is how many of the failed variants a notice gives a cause for.
	maxCauses = 10
)

// Notified says which of the head's results its author has been told of.
type Notified struct {
	Failure bool `json:"failure,omitempty"`
	Success bool `json:"success,omitempty"`
}

// NoticeCause is the one line of a failed variant, as a notice gives it.
type NoticeCause struct {
	Variant string `json:"variant"`
	Line    string `json:"line"`
}

// notifier tells people of results by new comments, since GitHub notifies nobody of an edit. It owns Head.Notified and
// MergeRequest.ToldBlocked. Each is saved together with its notice, which is therefore made once.
type notifier struct{ *decision }

func (d notifier) tellPeople() {
	if len(d.project.Notify) == 0 && !d.s.Merge.Wanted() || !d.s.Subject.IsPR() || !d.s.Active || !d.s.Facts.Open() || d.s.Stale {
		return
	}
	gate := d.s.Gate(d.project, d.Now)
	d.tellAuthor(gate)
	d.tellRequester(gate)
}

// tellAuthor tells the author of the head's first failure and first success, once the required builds have ended.
func (d notifier) tellAuthor(gate Gate) {
	told := &d.s.Notified
	switch {
	case !told.Success && slices.Contains(d.project.Notify, config.NotifySuccess) && len(gate.Obstacles()) == 0 && gate.Passed > 0:
		if told.Success = true; d.isNews() {
			d.notify(Notice{Kind: HeadPassed, By: d.s.Facts.Author, Commit: d.s.Facts.SHA, Overridden: gate.Overridden, HeldBy: Holders(gate.Holds),
				BlockingLabels: gate.BlockingLabels})
		}
	case !told.Failure && slices.Contains(d.project.Notify, config.NotifyFailure):
		// Whoever cancelled a run knows of it, and a run that waits for a failed one will not end by itself.
		failed := slices.DeleteFunc(d.runsOf(gate.Failed), func(r *Run) bool { return !r.failed() })
		goesOn := slices.ContainsFunc(d.runsOf(gate.UnderWay), func(r *Run) bool { return !r.BlockedBy.Failed })
		if len(failed) == 0 || goesOn || slices.ContainsFunc(failed, d.mayChange) {
			return
		}
		if told.Failure = true; d.isNews() {
			d.notify(failureNotice(Notice{Kind: HeadFailed, By: d.s.Facts.Author, Commit: d.s.Facts.SHA}, failed))
		}
	}
}

// tellRequester tells whoever asked for a merge that it will not happen unless somebody acts. The request stands, and
// they are told again if it is blocked anew, as when a rerun fails too.
func (d notifier) tellRequester(gate Gate) {
	m := &d.s.Merge
	if !m.Wanted() {
		return
	}
	lost := d.s.lostCompanions(gate)
	if len(gate.Failed)+len(gate.FailedChecks)+len(gate.Expired)+len(gate.BlockingLabels)+len(lost) == 0 {
		m.ToldBlocked = false
		if !gate.Until.IsZero() {
			d.WakeAt(gate.Until)
		}
		return
	}
	if m.ToldBlocked {
		return
	}
	failed := slices.DeleteFunc(d.runsOf(gate.Failed), d.mayChange)
	notice := failureNotice(m.notice(MergeBlocked, ""), failed)
	notice.NotPassed, notice.Expired = append(notice.NotPassed, gate.FailedChecks...), gate.Expired
	notice.BlockingLabels, notice.LostCompanions = gate.BlockingLabels, lost
	if m.ToldBlocked = len(notice.NotPassed)+len(notice.Expired)+len(notice.BlockingLabels)+len(lost) > 0; m.ToldBlocked {
		d.notify(notice)
	}
}

// mayChange reports whether it is too soon to tell of a failed run: it may be retried, or its cause is about to be known.
func (d notifier) mayChange(r *Run) bool {
	return d.scheduler().mayRetry(r) || r.Examining == OfLog && !d.WaitUntil(r.EndedAt.Add(causePatience))
}

func (d notifier) isNews() bool {
	return slices.ContainsFunc(d.s.Runs, func(r *Run) bool { return !r.Superseded && !r.IsTrial() && d.Now.Sub(r.EndedAt) < oldResult })
}

// runsOf returns the current run of each variant, which must have one.
func (d notifier) runsOf(variants []string) []*Run {
	runs := make([]*Run, len(variants))
	for i, name := range variants {
		runs[i] = d.s.Current(d.project.Variant(name))
	}
	return runs
}

func failureNotice(n Notice, failed []*Run) Notice {
	for _, r := range failed {
		n.NotPassed = append(n.NotPassed, r.Variant)
		report := cmp.Or(r.Report, &Report{})
		if line := cmp.Or(report.MostUrgent, report.Headline(), r.Reason); line != "" && len(n.Causes) < maxCauses {
			n.Causes = append(n.Causes, NoticeCause{r.Variant, line})
		}
	}
	return n
}
