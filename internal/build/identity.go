package build

import (
	"maps"
	"slices"
	"strings"
)

// This file decides which of Jenkins's builds is ours. Taking another's would pass
// a commit untested, and missing our own would start it twice.

// identify picks the build from what a look or a search found. It tries the surest
// signs first, and each only as far as Jenkins leaves it unchanged:
//
//   - A number stays, but a job that is made anew gives out the same ones.
//   - A queue id is given out again after a crash, and a pipeline gets a new one with each restart.
//   - A plugin may change a parameter's value.
func (d *Driver) identify(found []Snapshot, searched bool) (Snapshot, bool) {
	b := d.Build
	signs := []func(Snapshot) bool{d.hasNumberAndStart}
	switch b.Phase {
	case Sending:
		signs = []func(Snapshot) bool{d.answersRequest, d.lostAValue}
	case Queued:
		// Without an ID, what seems altered may be another request's build. So a search first looks for an exact match.
		signs = []func(Snapshot) bool{d.hasQueueID}
		if searched {
			signs = append(signs, d.wasRenumbered, d.wasAltered, d.wasRenumberedAndAltered)
		} else if b.HasOwnID() {
			signs = append(signs, d.wasAltered)
		}
	}
	for _, sign := range signs {
		for _, s := range found {
			possible := b.Phase == Building || !s.Replay && (s.Number == 0 || s.Number >= b.FromBuild) && !b.isLookalike(s)
			othersTrial := s.isTrial() && s.Parameters[IDParameter] != b.ID
			if s.Job == b.Job && possible && !othersTrial && sign(s) {
				return s, true
			}
		}
	}
	return Snapshot{}, false
}

// hasNumberAndStart recognises a build that has been seen running before, by its number and start time.
func (d *Driver) hasNumberAndStart(s Snapshot) bool {
	b := d.Build
	return s.Number == b.Number && s.StartedAt.Equal(b.StartedAt) && (s.QueueID == b.QueueID || !b.Wanted() || s.Carries(b.Parameters))
}

// hasQueueID recognises a queued build by its queue id and its parameters.
func (d *Driver) hasQueueID(s Snapshot) bool {
	b := d.Build
	return s.QueueID == b.QueueID && s.Carries(b.Parameters) && (s.Ours || !s.Others || b.HasOwnID() || b.Joined || b.Multibranch || b.Adopted)
}

// wasRenumbered recognises a build whose queue id has changed, because it started and Jenkins restarted
// between two looks.
func (d *Driver) wasRenumbered(s Snapshot) bool {
	b := d.Build
	if b.SentAt.IsZero() { // Jenkins had queued it by itself
		return s.Number != 0 && (s.Automatic || len(b.Parameters) > 0) && s.Carries(b.Parameters) && !d.IsTaken(s)
	}
	return s.Number != 0 && d.answersRequest(s)
}

// wasRenumberedAndAltered recognises a build whose queue id and parameters have both changed.
func (d *Driver) wasRenumberedAndAltered(s Snapshot) bool {
	return !d.Build.SentAt.IsZero() && s.Number != 0 && d.lostAValue(s)
}

// wasAltered recognises a build that has the right queue id, but other parameter values than were sent. Unless
// it has the build's ID, it must at least be of the same commit, or differ only by values that are now empty.
func (d *Driver) wasAltered(s Snapshot) bool {
	b := d.Build
	keptCommit := slices.ContainsFunc(slices.Collect(maps.Keys(b.Parameters)), func(name string) bool {
		return strings.Contains(b.Parameters[name], b.SHA) && s.Got(name, b.Parameters[name])
	})
	return s.QueueID == b.QueueID && (d.lostAValue(s) || keptCommit && !b.HasOwnID() && d.hasNoOtherOwner(s))
}

// lostAValue recognises a build whose parameters a plugin has changed. If s has the build's ID, any value may
// differ. Otherwise the values that differ must all be empty.
func (d *Driver) lostAValue(s Snapshot) bool {
	if d.Build.HasOwnID() && s.Parameters[IDParameter] != "" {
		return s.Parameters[IDParameter] == d.Build.ID
	}
	changed := s.changed(d.Build.Parameters)
	return changed != nil && d.hasNoOtherOwner(s) && !slices.ContainsFunc(changed, func(name string) bool {
		value, declared := s.Parameters[name]
		return value != "" || !declared
	})
}

// hasNoOtherOwner reports whether ci-bot asked for s, and none of the other builds has a better claim to it.
func (d *Driver) hasNoOtherOwner(s Snapshot) bool {
	b := d.Build
	return s.Ours && !d.anyOther(func(other *Build) bool {
		// If a plugin makes two requests equal, Jenkins merges them, and the one build then belongs to both.
		if b.Phase == Queued && other.QueueID == b.QueueID && !s.Carries(other.Parameters) && (b.Joined || other.Joined) {
			return false
		}
		return other.follows(s) || other.MayBeQueued() && s.Carries(other.Parameters)
	})
}

// IsTaken reports whether one of the other builds follows s.
func (d *Driver) IsTaken(s Snapshot) bool {
	return d.anyOther(func(other *Build) bool { return other.follows(s) })
}

// follows reports whether s, which is of the build's job, has the build's number or queue id.
func (b *Build) follows(s Snapshot) bool {
	return b.Number != 0 && b.Number == s.Number || b.Phase == Queued && b.QueueID == s.QueueID && !b.isLookalike(s)
}

// MayBeQueued reports whether the build may have an item in the queue, into which Jenkins would merge an equal request.
func (b *Build) MayBeQueued() bool { return b.Phase == Sending || b.Phase == Queued }

// unclaimed finds a build under way that no person started, and that none of the other builds follows.
func (d *Driver) unclaimed(found []Snapshot) (Snapshot, bool) {
	for _, s := range found {
		if !s.Finished && !s.Replay && !s.Others && !s.isTrial() && !d.IsTaken(s) {
			return s, true
		}
	}
	return Snapshot{}, false
}

// SharesWith reports whether another record, of any subject, follows the same build and still wants it.
func (b *Build) SharesWith(other *Build) bool {
	if other.ID == b.ID || other.Job != b.Job || !other.Wanted() || !other.InJenkins() {
		return false
	}
	if b.Number != 0 && other.Number != 0 {
		return b.Number == other.Number
	}
	return b.QueueID == other.QueueID && (b.Number == 0 || b.Number >= other.FromBuild) && maps.Equal(b.Parameters, other.Parameters)
}
