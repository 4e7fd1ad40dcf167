package watch

import (
	"context"
	"maps"
	"slices"

	"ci-bot/internal/ci"
	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

// branches finds the pushes to branches that are built, and those deleted. The
// first reading for a list of patterns only takes note of what is there.
func (n *round) branches(ctx context.Context) error {
	if len(n.project.Branches) == 0 {
		n.cursor.Branches, n.cursor.Patterns = nil, nil
		return nil
	}
	// Before the listing, so that a branch which is newer than that is not taken for deleted.
	open, err := n.store.OpenSubjects(ctx, n.repository)
	if err != nil {
		return err
	}
	known, first := n.cursor.Branches, !slices.Equal(n.cursor.Patterns, n.project.Branches)
	if first {
		known = nil
	}
	pages, err := n.branchPages(ctx, known)
	if err != nil {
		return err
	}
	was, tips := tipsOf(known), tipsOf(pages)
	for branch, sha := range tips {
		if !first && was[branch] != sha {
			if err := n.store.AddHints(ctx, ci.Branch(n.repository, branch, sha), ci.HintHead, ci.HintExpect(ci.Facts{SHA: sha}, was[branch])); err != nil {
				return err
			}
		}
	}
	for _, building := range open {
		if head := building.Subject; head.IsBranch() && n.project.Builds(head.Branch) && github.Gone(head, tips[head.Branch]) {
			if err := n.store.AddHints(ctx, head, ci.HintFacts); err != nil {
				return err
			}
		}
	}
	n.cursor.Branches, n.cursor.Patterns = pages, n.project.Branches
	return nil
}

func (n *round) branchPages(ctx context.Context, known []store.BranchPage) (pages []store.BranchPage, err error) {
	for more := true; more; more = pages[len(pages)-1].Full {
		var page store.BranchPage
		if len(pages) < len(known) {
			page = known[len(pages)]
		}
		read, err := n.github.Branches(ctx, n.repository, len(pages)+1, page.ETag)
		if err != nil {
			return nil, err
		}
		if !read.Unchanged {
			maps.DeleteFunc(read.Tips, func(branch, _ string) bool { return !n.project.Builds(branch) })
			page = store.BranchPage{ETag: read.ETag, Full: read.Full, Heads: read.Tips}
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func tipsOf(pages []store.BranchPage) map[string]string {
	tips := map[string]string{}
	for _, page := range pages {
		maps.Copy(tips, page.Heads)
	}
	return tips
}
