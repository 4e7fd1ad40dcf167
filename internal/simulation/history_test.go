package simulation

import (
	"context"

	"ci-bot/internal/ci"
	"ci-bot/internal/standin/git"
)

// addCommit adds a pull request's commit to the history. One that is there already keeps its parent, so pushing it
// again is a force-push.
func (g *gitHub) addCommit(sha, parent string) {
	file := git.File{Name: "src/a.cc"}
	if touchesDocs(sha) {
		file.Name = "docs/a.md"
	}
	g.graph.Add(sha, []string{parent}, file)
}

func (g *gitHub) Compare(_ context.Context, _, base, head string) (ci.Comparison, error) {
	return read(g.world, func() (ci.Comparison, error) {
		c := g.graph.Compare(base, head)
		return ci.Comparison{Status: ci.Relation(c.Status()), AheadBy: len(c.Ahead), BehindBy: c.BehindBy, Files: ci.Files{Names: c.FileNames()}}, nil
	})
}

func (g *gitHub) Commits(_ context.Context, _, base, head string) (ci.Commits, error) {
	return read(g.world, func() (ci.Commits, error) {
		commits, found := g.graph.FirstParents(base, head)
		return ci.Commits{SHAs: commits, Diverged: !found}, nil
	})
}

func (g *gitHub) MergedPR(_ context.Context, _, _, sha string) (ci.MergedPR, error) {
	return read(g.world, func() (ci.MergedPR, error) {
		for _, pr := range g.prs {
			if pr.mergedAs == sha {
				return ci.MergedPR{Number: pr.subject.Number, Author: pr.facts.Author, Title: pr.facts.Title}, nil
			}
		}
		return ci.MergedPR{}, nil
	})
}
