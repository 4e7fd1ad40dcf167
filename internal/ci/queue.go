package ci

import (
	"errors"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/call"
)

// This file follows a pull request that ci-bot has put in GitHub's merge queue. The queue merges without asking
// again, so the pull request may stay there only for as long as ci-bot would merge it itself.

const (
	// lateEnqueue is how long a request to enqueue that got no answer may still take effect.
	lateEnqueue = 2 * time.Minute
	// queuePause is the shortest pause between two looks at the queue. A pull request must be missing at two of them to count
	// as dropped, since it also leaves the queue a moment before it shows as merged.
	queuePause = 15 * time.Second
)

// ErrQueueRequired is in the failure of a MergePR whose base takes changes only through the merge queue.
var ErrQueueRequired = errors.New("the base branch requires the merge queue")

// StillQueued is the notice that ci-bot cannot take a pull request out of the queue.
const StillQueued NoticeKind = "still queued"

// QueueEntry says that the pull request may be in the merge queue at ci-bot's request. It is saved before that request
// is sent, and outlives the MergeRequest until the pull request is known to be out.
type QueueEntry struct {
	By     string    `json:"by"` // who asked for the merge
	Commit string    `json:"commit"`
	Base   string    `json:"base"`
	SentAt time.Time `json:"sentAt"`
	// Accepted says that GitHub is known to have queued it, and Leaving that it must be taken out.
	Accepted bool       `json:"accepted,omitempty"`
	Leaving  bool       `json:"leaving,omitempty"`
	Missed   time.Time  `json:"missed,omitzero"` // when it was first found missing
	Next     call.Retry `json:"next,omitzero"`
}

// Exists reports whether the pull request may be in the queue.
func (q QueueEntry) Exists() bool { return q.Commit != "" }

func (d merger) enqueue() {
	d.s.Queue = QueueEntry{By: d.s.Merge.By, Commit: d.s.Facts.SHA, Base: d.s.Facts.Base, SentAt: d.Now, Next: call.Retry{At: d.Now.Add(queuePause)}}
	d.Send(Enqueue{SHA: d.s.Facts.SHA})
}

// followQueue takes the next step for State.Queue, and clears it once the pull request is out of the queue.
func (d merger) followQueue() {
	q := &d.s.Queue
	if !q.Exists() || d.IsInFlight(Enqueue{}.Key()) {
		return
	}
	if completed, ok := d.Completed(Enqueue{}.Key()); ok && completed.Err == nil {
		d.noteQueued()
	} else if ok && !call.Is(completed.Err, call.Unknown) {
		*q = QueueEntry{}
		d.mergeAnswered(completed.Err)
		return
	}
	switch {
	case d.s.Facts.Merged:
		*q = QueueEntry{}
	case q.Leaving || !d.mayStayQueued():
		d.leaveQueue()
	default:
		d.watchQueue()
	}
}

func (d merger) noteQueued() {
	if q := &d.s.Queue; !q.Accepted {
		q.Accepted, d.s.Merge.WaitsFor = true, ""
		d.audit(Entry{Kind: "enqueued", Who: q.By, Commit: q.Commit, Rule: "the gate was open"})
	}
}

func (d merger) mayStayQueued() bool {
	q := d.s.Queue
	unjudgedObjection := func(c *Comment) bool { return c.Stage == Received && c.Retry.Failures > 0 && c.ObjectsToMerge() }
	return d.s.Merge.Wanted() && d.s.Facts.SHA == q.Commit && d.s.Facts.Base == q.Base && d.s.Gate(d.project, d.Now).Open() &&
		!slices.ContainsFunc(d.s.Comments, unjudgedObjection)
}

// watchQueue finds out whether the queue has the pull request, and whether the others at its head still agree.
func (d merger) watchQueue() {
	q := &d.s.Queue
	peers, peersRead := call.ReadWithRetry(d.Step, ReadPeers{SHA: q.Commit}, &q.Next)
	if peersRead && d.anyGateClosed(peers.Value) {
		d.leaveQueue()
		return
	}
	result, ok := call.ReadWithRetry(d.Step, ReadQueue{}, &q.Next)
	if !ok || !peersRead {
		return
	}
	place, pause := result.Value, queuePause
	removed := !place.RemovedAt.Before(q.SentAt.Truncate(time.Second))
	switch {
	case place.Merged:
		d.s.Stale, d.s.Retry.At = true, d.Now
		d.WakeAt(d.Now)
	case place.Queued:
		d.noteQueued()
		q.Missed, pause = time.Time{}, d.PollInterval(q.SentAt, queuePause, 5*time.Minute)
	case !q.Accepted && !removed:
		if result.AskedAt.Sub(q.SentAt) >= lateEnqueue { // the request was lost, so it is made again
			d.forgetQueue()
			return
		}
	case q.Missed.IsZero():
		q.Missed = result.AskedAt
	case result.AskedAt.Sub(q.Missed) >= queuePause:
		why := "It was taken out of the merge queue"
		if removed && place.Reason != "" {
			why += ". GitHub's reason: " + strings.ToLower(strings.ReplaceAll(place.Reason, "_", " "))
		}
		if d.forgetQueue(); !removed || !d.s.Merge.At.After(place.RemovedAt) { // a request made since then stands
			d.endRequest(why)
		}
		return
	}
	q.Next = call.Retry{At: d.Now.Add(pause)}
	d.WakeAt(q.Next.At)
}

// leaveQueue takes the pull request out. If the request to enqueue it got no answer, it goes on doing so until that
// can no longer take effect.
func (d merger) leaveQueue() {
	q := &d.s.Queue
	if !q.Leaving {
		q.Leaving, q.Next = true, call.Retry{}
	}
	switch completed, ok := d.Completed(Dequeue{}.Key()); {
	case !ok:
	case completed.Err != nil:
		if d.BackOff(&q.Next, completed.Err); q.Next.Failures == denialsBeforeNotice {
			d.notify(Notice{Kind: StillQueued, By: q.By, Commit: q.Commit, Reason: call.AsFailure(completed.Err).Reason})
		}
	case q.Accepted || completed.AskedAt.Sub(q.SentAt) >= lateEnqueue:
		d.audit(Entry{Kind: "dequeued", Who: q.By, Commit: q.Commit, Rule: "the gate closed, or the request to merge ended"})
		d.forgetQueue()
		return
	default:
		q.Next.At = d.Now.Add(queuePause)
	}
	if d.WaitUntil(q.Next.At) {
		d.Send(Dequeue{})
	}
}

// forgetQueue clears the entry. If the request to merge stands, all that it rests on is then read again.
func (d merger) forgetQueue() { d.s.Queue, d.s.Merge.Next = QueueEntry{}, call.Retry{} }

// lookAtQueueSoon brings the next look forward, as the delivery about a pull request may say that it was dropped.
func (d merger) lookAtQueueSoon() {
	if q := &d.s.Queue; q.Accepted && q.Next.Failures == 0 {
		q.Next.At = d.Now
	}
}
