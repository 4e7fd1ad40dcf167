package doctor

import (
	"context"
	"math"
	"net/url"
	"slices"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// unbounded stands for any number of builds.
const unbounded = math.MaxInt

// sharing says how ci-bot's builds overlap in one Jenkins job. The zero value
// is for a job in which ci-bot has one build at a time.
type sharing struct {
	by string // whose builds overlap, such as "pull requests"
	// overtakers is how many later builds can start before a slow one ends.
	overtakers int
}

// under adjusts the sharing for the job's concurrency. If the job runs one build at a time, the next build can
// still start before Jenkins discards the one that has just ended.
func (s sharing) under(concurrency jenkins.Concurrency) sharing {
	if concurrency != jenkins.Concurrent {
		s.overtakers = min(s.overtakers, 1)
	}
	return s
}

// exceeds reports whether a build can already be too old for a numToKeep limit when it ends.
func (s sharing) exceeds(limit int) bool { return limit != jenkins.KeepAll && limit <= s.overtakers }

// serialised reports whether maxConcurrent lets only one of these variants
// build at a time. It counts for each job of the config separately, and does
// not hold back what Jenkins starts.
func (v *checker) serialised(variants []*matrix.Variant) bool {
	return v.project.Trigger != config.TriggerJenkins && !slices.ContainsFunc(variants, func(variant *matrix.Variant) bool {
		return variant.Job != variants[0].Job || variant.Job.MaxConcurrent != 1
	})
}

// sharedBy describes a job that gets builds of any number of commits.
func (v *checker) sharedBy(commits string, variants []*matrix.Variant) sharing {
	if v.serialised(variants) {
		return sharing{}
	}
	return sharing{commits, unbounded}
}

// overlaps checks the settings by which one build can delay, abort or delete
// another. For a multibranch project, built is a pull request's job that has
// run, or has no path.
func (v *checker) overlaps(ctx context.Context, home, built jenkins.Entry, variants []*matrix.Variant) {
	if home.Kind != jenkins.Multibranch {
		v.overlapsIn(ctx, home.Path, v.sharedBy("pull requests", variants), variants)
		return
	}
	// A pull request's own job is not shared: the config allows it one variant,
	// and a push or a rerun stops that variant's earlier build.
	if built.Path != "" {
		v.overlapsIn(ctx, built.Path, sharing{}, variants)
	} else {
		v.inheritedDiscarder(ctx, home.Path, "PR-1", sharing{}, variants)
		v.unchecked("job "+home.Path, "whether its Jenkinsfile discards builds by count: "+noJobHasRun, buildOne)
	}
	branches := v.builtBranches(home, variants[0].Job)
	for _, branch := range branches[:min(len(branches), sampled)] {
		v.overlapsOnBranch(ctx, home.Path, branch, variants)
	}
	if len(branches) > sampled {
		v.unchecked("job "+home.Path, "the jobs of the branches "+list(branches[sampled:]),
			"see in Jenkins that they allow concurrent builds, and discard old ones by days alone")
	}
}

// builtBranches lists the branches whose pushes ci-bot builds in a multibranch
// project, the default one first. A merge queue's branch has one commit, and is left out.
func (v *checker) builtBranches(project jenkins.Entry, job *config.Job) []string {
	branches := []string{v.repository.DefaultBranch}
	for _, name := range project.Children {
		if branch, err := url.PathUnescape(name); err == nil && branch != branches[0] {
			branches = append(branches, branch)
		}
	}
	return slices.DeleteFunc(branches, func(branch string) bool {
		return branch == "" || strings.HasPrefix(branch, "PR-") || strings.HasPrefix(branch, queuePrefix) ||
			!v.project.Builds(branch) || !job.IsFor(branch) || !job.RunsOnPushes() && job.Schedule == ""
	})
}

// overlapsOnBranch checks a branch's job in a multibranch project. A push to a
// branch stops nothing, so the builds of its commits overlap.
func (v *checker) overlapsOnBranch(ctx context.Context, project, branch string, variants []*matrix.Variant) {
	target := v.target()
	target.Ref = branch
	path, use := variants[0].Path(target), v.sharedBy("the commits of "+branch, variants)
	switch e, err := v.Jenkins.Entry(ctx, path); {
	case err != nil && !call.Is(err, call.Missing):
		v.unchecked("job "+path, "whether it allows concurrent builds, or discards builds by count: "+err.Error(), tryAgain)
	case e.Disabled: // the branch has been deleted
	case e.Job.NextBuild > 1:
		v.overlapsIn(ctx, path, use, variants)
	default:
		v.inheritedDiscarder(ctx, project, branch, use, variants)
		v.unchecked("job "+path, "whether its Jenkinsfile allows concurrent builds, or discards builds by count: it has not run",
			"build the branch in Jenkins, and run this again")
	}
}

// overlapsIn checks one job that has all its settings: a plain one, or one that has run its Jenkinsfile.
func (v *checker) overlapsIn(ctx context.Context, path string, use sharing, variants []*matrix.Variant) {
	topic := "job " + path
	concurrency, err := v.Jenkins.Concurrency(ctx, path)
	switch {
	case use.by == "":
		v.ok(topic, "ci-bot has one build in it at a time, so it need not allow concurrent builds")
	case err != nil:
		v.unchecked(topic, "whether it allows concurrent builds: "+err.Error(), "look at its settings in Jenkins")
	case concurrency == jenkins.AbortsPrevious:
		v.problem(topic, "each build aborts the one before it, although "+use.by+" share the job",
			"remove disableConcurrentBuilds(abortPrevious: true); ci-bot itself stops a pull request's outdated builds")
	case concurrency == jenkins.OneAtATime:
		advice := `remove disableConcurrentBuilds() or, for a freestyle job, select "Execute concurrent builds if necessary"`
		if v.project.Trigger != config.TriggerJenkins && variants[0].Job == variants[len(variants)-1].Job {
			advice += "; if it must run alone, set maxConcurrent: 1"
		}
		v.problem(topic, "it forbids concurrent builds, so "+use.by+" wait for each other", advice)
	default:
		v.ok(topic, "it allows concurrent builds")
	}
	v.discarder(ctx, path, use.under(concurrency), variants)
}
