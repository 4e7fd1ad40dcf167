package diagnose

import "slices"

// withoutAfterwards drops what came after the failing step: post actions, publishers, mailers, the cleaning up in a
// finally block, and the last words of branches that were interrupted. They often fail because of the first failure.
// They stay if nothing had failed before them, since one of them is then the failing step.
func (d digest) withoutAfterwards() digest {
	d.markTidying()
	d.markPostInBranches()
	if !d.failedBeforeAfterwards() {
		for _, l := range d {
			l.afterwards = false
		}
		return d
	}
	// An exception from a finally block takes the place of the first one at the end of the log.
	last := d.lastBefore(len(d), func(l *line) bool { return !l.final })
	replaced := last >= 0 && d[last].afterwards && !d[last].interrupted && d.endsInError(d.lastWork())
	timedOut := d.first(timeout) >= 0
	return slices.DeleteFunc(slices.Clone(d), func(l *line) bool {
		// An interrupted step can show why it hung, and the branch that ran out of time is named after it.
		if l.interrupted && (l.kind == lostAgent || l.failsBranch() && timedOut) {
			return false
		}
		return l.afterwards || l.kind == publisher || replaced && l.final && l.kind.isInfrastructure()
	})
}

// lastWork gives the last line that the build's own steps printed.
func (d digest) lastWork() int {
	return d.lastBefore(len(d), func(l *line) bool {
		return !l.afterwards && !l.final && l.kind != outcome && l.kind != publisher && !isNoise(l)
	})
}

// endsInError tells whether there is an error among the last few lines of a step, up to line i.
func (d digest) endsInError(i int) bool {
	const reach = 5
	return i >= 0 && slices.ContainsFunc(d[max(0, i-reach):i+1], func(l *line) bool {
		return l.step == d[i].step && (l.kind == echo || l.kind.isError())
	})
}

// markTidying marks the last commands as coming afterwards, if they only tidy up after one that ended in an error.
func (d digest) markTidying() {
	work := d.lastBefore(len(d), func(l *line) bool {
		return !l.tidying && !l.afterwards && !l.final && l.kind != outcome && !isNoise(l)
	})
	if !d.endsInError(work) {
		return
	}
	// Unless the error is a sure one, the command that follows in the same step may be the one that failed.
	sure := slices.ContainsFunc(d[:work+1], func(l *line) bool { return l.command == d[work].command && l.kind == echo })
	for _, l := range d[work+1:] {
		if l.tidying && l.kind != outcome && (sure || l.step != d[work].step) {
			l.afterwards = true
		}
	}
}

// markPostInBranches marks the post actions of a parallel branch that failed. Other branches print at the same time,
// so it takes only those that follow an error directly, and leaves the errors of compilers and tests.
func (d digest) markPostInBranches() {
	for i, l := range d {
		if !l.failsBranch() {
			continue
		}
		post := d.lastBefore(i, func(l *line) bool { return l.body == "Post stage" || l.failsBranch() })
		if post < 0 || d[post].failsBranch() || l.number-d[post].number > recentLines || !d.endsInError(post-1) {
			continue
		}
		for _, l := range d[post:i] {
			l.afterwards = l.afterwards || !l.kind.isCode() && l.kind != lint
		}
	}
}

func (d digest) failedBeforeAfterwards() bool {
	// A post action that fails is reported where it ran. An exit code that is reported elsewhere is a step's.
	var inPost []string
	for _, l := range d {
		switch {
		case l.knownFailed || l.interrupted:
			return true
		case l.afterwards && l.failsStep():
			inPost = append(inPost, word.FindAllString(l.body, -1)...)
		case l.afterwards:
		case l.failsBranch(), l.kind.isCode():
			return true
		case l.failsStep():
			if words := word.FindAllString(l.body, -1); !slices.Contains(inPost, words[len(words)-1]) {
				return true
			}
		}
	}
	return d.endsInError(d.lastWork())
}
