package diagnose

import "math"

// weights say how much a line of each kind tells, where no tool that is known well explains the failure.
var weights = [kinds]float64{hint: 0.3, echo: 0.3, problem: 0.8, failedTest: 1.2, assertion: 1.2, native: 1.2, network: 0.8, machine: 0.8, custom: 0.8}

const (
	causeWeight = 1.0
	endWeight   = 0.9
	// Worth fades by these factors with each line: errors are explained below
	// them, and the end of a build by what is above it.
	fadeDown = 0.95
	fadeUp   = 0.65
	fadeEnd  = 0.95
	// repeatFade favours the first errors of a kind over the later ones.
	repeatFade = 0.9
	// sequelFade favours the start of a message whose every line is marked as an error.
	sequelFade = 0.7
	// An error this many lines from the end is worth half.
	halfDistance = 150.0
)

// weigh spreads the worth of each telling line over its neighbours.
func (d digest) weigh(cause int) []float64 {
	if len(d) == 0 {
		return nil
	}
	worth, dull := make([]float64, len(d)), make([]bool, len(d))
	for i, l := range d {
		dull[i] = l.kind <= hint && (passed.MatchString(l.body) || routine.MatchString(l.body))
	}
	spread := func(i, step int, weight, fade float64) {
		worth[i] = max(worth[i], weight)
		for _, j := range d.beside(i, step, recentLines) {
			if weight *= fade; dull[j] {
				weight *= 0.7
			}
			worth[j] = max(worth[j], weight)
		}
	}
	end := d.end()
	var repeats [kinds]float64
	for i, l := range d {
		weight := weights[l.kind]
		if weight == 0 || dull[i] || frame.MatchString(l.body) {
			continue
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
		if i == cause {
			weight = max(weight, causeWeight)
		}
		spread(i, 1, weight, fadeDown)
		spread(i, -1, weight, fadeUp)
	}
	spread(end, -1, endWeight, fadeEnd)
	if cause >= 0 {
		worth[cause] = math.Inf(1)
	}
	return worth
}
