package doctor

import (
	"context"
	"fmt"
	"slices"

	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// discarder checks a job's "Discard old builds". Its limits by count keep the
// highest build numbers, so they can delete a slow build before ci-bot has read it.
func (v *checker) discarder(ctx context.Context, path string, use sharing, variants []*matrix.Variant) {
	topic := "job " + path
	d, err := v.Jenkins.Discarder(ctx, path)
	if err != nil {
		v.discarderUnread(topic, err)
		return
	}
	if v.reportLosses(topic, d, use, variants) {
		return
	}
	var limits []string
	if d.NumToKeep != jenkins.KeepAll {
		limits = append(limits, fmt.Sprintf("numToKeep: %d", d.NumToKeep))
	}
	if d.ArtifactNumToKeep != jenkins.KeepAll {
		limits = append(limits, fmt.Sprintf("artifactNumToKeep: %d", d.ArtifactNumToKeep))
	}
	if len(limits) == 0 {
		v.ok(topic, "it discards no builds by count")
	} else {
		v.ok(topic, "its limits by count ("+list(limits)+") keep what ci-bot needs to read")
	}
}

// inheritedDiscarder checks the limits that a multibranch project gives to a job
// that has not run. It reports no success, since the Jenkinsfile may set others.
func (v *checker) inheritedDiscarder(ctx context.Context, project, ref string, use sharing, variants []*matrix.Variant) {
	topic := "job " + project + ", for " + ref
	if d, err := v.Jenkins.BranchDiscarder(ctx, project, ref); err != nil {
		v.discarderUnread(topic, err)
	} else {
		v.reportLosses(topic, d, use, variants)
	}
}

func (v *checker) discarderUnread(topic string, err error) {
	v.unchecked(topic, "whether it discards builds by count: "+err.Error(),
		`grant Job/ExtendedRead, or see in Jenkins that "Discard old builds" goes by days alone`)
}

// reportLosses reports each limit that can delete what ci-bot has yet to read, and says whether there was one.
func (v *checker) reportLosses(topic string, d jenkins.Discarder, use sharing, variants []*matrix.Variant) bool {
	const where = `in "Discard old builds" or the Jenkinsfile's buildDiscarder, `
	readsArtifacts := slices.ContainsFunc(variants, func(variant *matrix.Variant) bool { return len(variant.Artifacts) > 0 })
	losesBuilds, losesArtifacts := use.exceeds(d.NumToKeep), readsArtifacts && use.exceeds(d.ArtifactNumToKeep)
	if losesBuilds {
		v.problem(topic, fmt.Sprintf("it keeps only the latest builds (numToKeep: %d), so a slow build can be deleted as it ends, before ci-bot has its result", d.NumToKeep),
			where+"use daysToKeep in place of numToKeep")
	}
	if losesArtifacts {
		v.problem(topic, fmt.Sprintf("it keeps only the latest builds' artifacts (artifactNumToKeep: %d), so a slow build can lose them before ci-bot has checked them", d.ArtifactNumToKeep),
			where+"use artifactDaysToKeep in place of artifactNumToKeep")
	}
	return losesBuilds || losesArtifacts
}
