package config

// Breakages says what is done about a failure of a branch.
type Breakages struct {
	Find  bool `yaml:"find"`
	Rerun bool `yaml:"rerun"`
	// BuildsPerDay limits the builds of searches and of victims together.
	BuildsPerDay int `yaml:"buildsPerDay"`
}

const defaultBuildsPerDay = 100

// Any reports whether ci-bot follows the breakages of the project's branches.
func (b Breakages) Any() bool { return b.Find || b.Rerun }

func (r *reader) breakages(p *Spec) {
	b := &p.Breakages
	switch {
	case !b.Any():
	case len(p.Branches) == 0:
		r.fault(at(b), "breakages needs branches, which says what to build on each push; try branches: [master]")
	case !r.written(&b.BuildsPerDay):
		b.BuildsPerDay = defaultBuildsPerDay
	case b.BuildsPerDay == 0:
		r.fault(at(&b.BuildsPerDay), "buildsPerDay must be at least 1; to start no builds, turn find and rerun off")
	}
}
