package diagnose

import (
	"math"
	"regexp"
	"strings"
)

// weights say how much a line of each kind tells, where no tool that is known well explains the failure.
var weights = [kinds]float64{
	hint: 0.3, echo: 0.3, publisher: 0.3, timeout: 0.8, problem: 0.8, lint: 0.8, failedTest: 1.2, assertion: 1.2, native: 1.2,
	network: 0.8, machine: 0.8, lostAgent: 0.8, custom: 0.8,
}

const (
	causeWeight = 1.0
	guessWeight = 0.4 // of a cause that no rule knows for an error
	endWeight   = 0.9
	// Worth fades by these factors with each line: errors are explained below
	// them, and the end of a build by what is above it.
	fadeDown = 0.95
	fadeUp   = 0.75
	fadeEnd  = 0.95
	// dullFade applies too at each line of progress, past which an explanation seldom goes on.
	dullFade = 0.7
	// repeatFade favours the first errors of a kind over the later ones.
	repeatFade = 0.9
	// sequelFade favours the start of a message whose every line is marked as an error.
	sequelFade = 0.7
	// An error this many lines from the end is worth half.
	halfDistance = 150.0
	// leastWorth is what a line must be worth to be shown.
	leastWorth = 0.2
	// mostFrames is how many frames of one stack trace are shown.
	mostFrames = 6
)

var ruler = regexp.MustCompile(`^[-=_*#~+|. ─━]{10,}$`)

// weigh spreads the worth of each telling line over its neighbours.
func (d digest) weigh(cause int) []float64 {
	if len(d) == 0 {
		return nil
	}
	worth, dull, useless := make([]float64, len(d)), make([]bool, len(d)), d.useless()
	for i, l := range d {
		dull[i] = l.kind <= hint && (l.matches(passed) || l.matches(routine))
	}
	spread := func(i, step int, weight, fade float64) {
		worth[i] = max(worth[i], weight)
		from := d[i]
		for _, j := range d.beside(i, step, recentLines) {
			if useless[j] {
				continue
			}
			if from.kind == outcome || from.final { // Jenkins speaks of the step before
				from = d[j]
			}
			if d[j].step != from.step && !from.parallel || step > 0 && d[j].failsBranch() {
				break
			}
			if weight *= fade; dull[j] {
				weight *= dullFade
			}
			worth[j] = max(worth[j], weight)
		}
	}
	end := d.end()
	var repeats [kinds]float64
	for i, l := range d {
		weight := weights[l.kind]
		if i != cause && (weight == 0 || dull[i] || useless[i] || l.matches(frame) || !d.couldExplain(i, cause, end)) {
			continue
		}
		if l.kind == problem && l.matches(vague) && !strings.HasPrefix(l.body, "Traceback") {
			weight = weights[echo]
		}
		if l.kind.isCode() {
			weight *= math.Pow(repeatFade, repeats[l.kind])
			repeats[l.kind]++
		} else {
			weight /= 1 + math.Abs(float64(d[end].number-l.number))/halfDistance
		}
		if l.kind == problem && i > 0 && d[i-1].kind == problem {
			weight *= sequelFade
		}
		if i == cause && l.kind.isError() {
			weight = max(weight, causeWeight)
		} else if i == cause {
			weight = guessWeight
		}
		spread(i, 1, weight, fadeDown)
		spread(i, -1, weight, fadeUp)
	}
	spread(end, -1, endWeight, fadeEnd)
	for i := range d {
		if useless[i] || worth[i] < leastWorth || dull[i] && d[i].matches(passed) {
			worth[i] = 0
		}
	}
	if cause >= 0 {
		worth[cause] = math.Inf(1)
	}
	return worth
}

// couldExplain rules out the lesser errors of other steps than the one that failed, and of branches that ran on.
func (d digest) couldExplain(i, cause, end int) bool {
	l := d[i]
	if cause < 0 || l.kind.isCode() || l.final {
		return true
	}
	if l.parallel {
		return l.branch == d[cause].branch && i <= max(end, cause) && d[cause].number-l.number < linesBefore
	}
	return l.step == d[cause].step || l.step == d[end].step
}

// useless marks the lines that would add nothing to an excerpt: noise, repeats and the depths of a stack trace.
func (d digest) useless() []bool {
	const nearby = 3
	useless, lastSeen, frames := make([]bool, len(d)), map[string]int{}, 0
	for i, l := range d {
		if frames++; !l.matches(frame) {
			frames = 0
		}
		seen, repeated := lastSeen[l.body]
		useless[i] = isNoise(l) || frames > mostFrames || l.matches(ruler) || repeated && l.number-seen <= nearby
		lastSeen[l.body] = l.number
	}
	return useless
}
