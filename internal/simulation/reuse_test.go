package simulation

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file plays configs with reuse and merge.maxBehind. Its oracle goes by the commit graph and the builds in
// Jenkins, and not by what ci-bot has stored of a pass.

var reuseProjects = sync.OnceValue(func() (all [][2]matrix.Projects) {
	edition := func(settings, flag string) matrix.Projects {
		parsed, err := config.Parse(config.File{Text: []byte(`spec:
  repository: a/b
  ` + settings + `
  branches: [master]
  jenkins: {path: "{job}"}
  axes: {linkage: {shared: {}}}
  jobs:
    - {name: unique, matrix: {linkage: [shared]}, parameters: {FLAG: "` + flag + `"}, paths: {exclude: ["docs/**"]}, reuse: true}
`)})
		if err != nil {
			panic(err)
		}
		return matrix.ExpandAll(parsed)
	}
	for _, settings := range []string{
		"access: {admins: {users: [admin]}}",
		"access: {admins: {users: [admin]}}\n  merge: {maxBehind: 0}",
		"access: {admins: {users: [admin]}}\n  merge: {maxBehind: 1}\n  trigger: manual",
		"access: {admins: {users: [admin]}, forks: approve}\n  gate: {maxAge: 4m}",
	} {
		all = append(all, [2]matrix.Projects{edition(settings, "0"), edition(settings, "1")})
	}
	return all
})

func TestReuseAndTheMergeQueue(t *testing.T) {
	playAll(t, *histories/2, func(seed uint64) *world {
		w := newWorld(seed)
		w.editions, w.mergeQueue = pick(w, reuseProjects()...), w.chance(0.7)
		w.serve()
		return w
	}, []string{"pass reused", "base checked", "rerun for a merge", "enqueued", "dequeued", "dropped by the queue", "merge by the queue", "left in the queue"})
}

func (w *world) reuses() bool { return w.project.Jobs[0].Reuse }

// workOn is a deed that brings a pull request near a reused pass or a merge, or away from one.
func (w *world) workOn(pr *pullRequest) {
	switch roll := w.random.IntN(12); {
	case roll < 2:
		w.change(pr, "push", func(f *ci.Facts) { f.SHA = w.commit() })
	case roll < 3:
		w.pushToMaster()
	case roll < 6:
		for _, b := range w.jenkins.where((*fakeBuild).running) {
			w.jenkins.end(b, pick(w, "SUCCESS", "SUCCESS", "SUCCESS", "FAILURE"))
		}
		w.say(pr, "merge SHA")
	default:
		w.say(pr, pick(w, "merge SHA", "ok SHA", "run ci", "run ci", "hold", "unhold", "unhold", "merge cancel"))
	}
}

func (w *world) pushToMaster() {
	g := w.github
	sha := fmt.Sprintf("%07dff%031d", len(g.heads), 0)
	head := &pullRequest{subject: ci.Branch(repository, "master", sha), facts: ci.Facts{SHA: sha, Base: "master", BaseSHA: sha}, changed: w.now}
	expected := ci.HintExpect(ci.Facts{SHA: sha}, g.tip())
	g.graph.Add(sha, []string{g.tip()})
	g.heads = append(g.heads, head)
	w.deliver(func() { w.db.addHints(head.subject, ci.HintHead, expected) })
}

// standsFor reports whether b built the variant on an ancestor of a pull request's head, with only the docs changed since.
func (w *world) standsFor(b *fakeBuild, v *matrix.Variant, subject ci.Subject, sha, base string) bool {
	if !v.Job.Reuse || subject.IsBranch() || !builtBy(b, v, subject, b.sha, base) {
		return false
	}
	between, descends := w.github.graph.FirstParents(b.sha, sha)
	return descends && !slices.ContainsFunc(between, func(commit string) bool { return !touchesDocs(commit) })
}

// checkReused holds that a pass is reused only from the last build that the pull request had of the variant.
func (w *world) checkReused(subject ci.Subject, was, r *ci.Run) {
	if was.Reused != nil {
		return
	}
	w.note("pass reused")
	w.checkApproved(&storedRun{Run: r, subject: subject})
	builds := w.jenkins.where(func(b *fakeBuild) bool {
		return !b.late && slices.ContainsFunc(w.db.runs, func(own *storedRun) bool {
			return own.subject == subject && own.Variant == r.Variant && slices.Contains(b.runs, own.ID)
		})
	})
	i := slices.IndexFunc(builds, func(b *fakeBuild) bool {
		return b.Number == r.Reused.Number && b.sha == r.Reused.SHA && b.Result == "SUCCESS"
	})
	if i < 0 || r.Named || r.Outcome != build.Passed || !w.standsFor(builds[i], w.project.Variant(r.Variant), subject, r.SHA, r.Base) {
		violate("run %s reuses a pass that does not stand for it", r.ID)
	}
	// A request that was sent earlier can reach Jenkins later, so the order is that of the runs.
	source := slices.IndexFunc(w.db.runs, func(own *storedRun) bool { return slices.Contains(builds[i].runs, own.ID) })
	for _, later := range w.db.runs[source+1:] {
		if slices.ContainsFunc(builds, func(b *fakeBuild) bool { return slices.Contains(b.runs, later.ID) }) {
			violate("run %s reuses a pass from before the build of run %s", r.ID, later.ID)
		}
	}
	if age := w.project.Gate.MaxAge; age > 0 && w.now.Sub(w.db.runs[source].EndedAt) > age+call.Timeout {
		violate("run %s reuses a pass that has expired", r.ID)
	}
}

// checkRecentBase holds that what is merged passed on a base within merge.maxBehind of what was just now the tip.
func (w *world) checkRecentBase(pr *pullRequest) {
	limit, head := w.project.Merge.MaxBehind, pr.read
	if limit == nil {
		return
	}
	tip := tipAfter(slices.DeleteFunc(slices.Clone(w.github.heads), func(h *pullRequest) bool { return w.now.Sub(h.changed) < settled }))
	for _, v := range w.project.Variants {
		if !w.overridden(pr, v.Name, head.SHA, head.Base) && w.jenkins.where(func(b *fakeBuild) bool {
			return b.Result == "SUCCESS" && w.standsFor(b, v, pr.subject, head.SHA, head.Base) && len(w.github.graph.Compare(b.Parameters["BASE_SHA"], tip).Ahead) <= *limit
		}) == nil {
			violate("%s is merged on a pass of %s that is too far behind", pr.subject, v.Name)
		}
	}
	w.note("base checked")
	if slices.ContainsFunc(w.db.audit[pr.subject], func(e ci.Entry) bool { return e.Kind == ci.RerunForMerge }) {
		w.note("rerun for a merge")
	}
}
