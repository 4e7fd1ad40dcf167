package doctor

import (
	"slices"
	"strings"

	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// commentParameters checks that a job declares the parameters that only trials and companions need. Its usual builds
// do not show that one is missing.
func (v *checker) commentParameters(job jenkins.Entry, variants []*matrix.Variant) {
	var needed []string
	for _, companion := range v.project.Companions {
		needed = append(needed, companion.Value)
	}
	for _, variant := range variants {
		options := v.project.OptionsOf(variant.Job)
		if options.Any() || v.project.Breakages.Find && !variant.Multibranch() {
			needed = append(needed, config.ParamRun)
		}
		if len(options.CMake) > 0 {
			needed = append(needed, config.ParamCMakeArgs)
		}
		for _, option := range options.Parameters {
			needed = append(needed, option.Value)
		}
	}
	missing := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(needed))), job.Job.Declares)
	if len(missing) > 0 && job.Path != "" {
		v.problem("job "+job.Path, "its trials, or its builds with a companion, would be errors", "declare "+strings.Join(missing, ", "))
	}
}
