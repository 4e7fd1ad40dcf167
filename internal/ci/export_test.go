package ci

import (
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// AddTrial lets a story start a trial that no command asks for.
func AddTrial(s *State, v *matrix.Variant, trial Trial, now time.Time) {
	(&decision{Step: &call.Step{Now: now}, s: s}).newTrial(v, "", trial)
}

var ChangedFile = changedFile
