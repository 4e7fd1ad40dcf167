package build

import "strings"

// TrialPrefix starts the ID of a build whose result does not count. Such a build is sent only to a job that declares
// IDParameter. Jenkins itself then shows what it is, to every subject and whatever ci-bot still has on record, and so
// does a copy that somebody makes with "Rebuild".
const TrialPrefix = "trial-"

func (b *Build) isTrial() bool { return strings.HasPrefix(b.ID, TrialPrefix) }

// isTrial reports whether s was started for a trial. No other record may take it for its own.
func (s Snapshot) isTrial() bool { return strings.HasPrefix(s.Parameters[IDParameter], TrialPrefix) }
