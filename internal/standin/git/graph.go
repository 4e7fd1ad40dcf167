// Package git is a commit graph in memory. It is the history behind the GitHub stand-in, and behind the simpler
// fakes that the rules are tested against.
package git

import "slices"

// File is a file that a commit changes.
type File struct {
	Name        string
	RenamedFrom string
}

// Commit is one commit. A merge commit's Files are only those that it changes beyond what its parents did.
type Commit struct {
	SHA     string
	Parents []string
	Files   []File
}

// Graph holds commits. Its zero value is empty. A commit that was never added counts as one without parents.
type Graph struct {
	commits []Commit // parents come before their children
	index   map[string]int
}

// Add adds a commit, unless the graph has it already. Empty parents are left out.
func (g *Graph) Add(sha string, parents []string, files ...File) {
	if g.Has(sha) {
		return
	}
	parents = slices.DeleteFunc(slices.Clone(parents), func(parent string) bool { return parent == "" || parent == sha })
	for _, parent := range parents {
		g.Add(parent, nil)
	}
	if g.index == nil {
		g.index = map[string]int{}
	}
	g.index[sha] = len(g.commits)
	g.commits = append(g.commits, Commit{sha, parents, files})
}

// Has reports whether the commit has been added.
func (g *Graph) Has(sha string) bool {
	_, found := g.index[sha]
	return found
}

// Commit returns one commit.
func (g *Graph) Commit(sha string) Commit {
	if !g.Has(sha) {
		return Commit{SHA: sha}
	}
	return g.commits[g.index[sha]]
}

// SetFiles replaces what a commit changes.
func (g *Graph) SetFiles(sha string, files ...File) {
	g.Add(sha, nil)
	g.commits[g.index[sha]].Files = files
}

// ancestors includes the commit itself.
func (g *Graph) ancestors(sha string) map[string]bool {
	found := map[string]bool{sha: true}
	for _, c := range slices.Backward(g.commits) {
		if found[c.SHA] {
			for _, parent := range c.Parents {
				found[parent] = true
			}
		}
	}
	return found
}

// Contains reports whether head is this commit or descends from it.
func (g *Graph) Contains(head, sha string) bool { return g.ancestors(head)[sha] }

// Comparison is how a head differs from a base.
type Comparison struct {
	MergeBase string   // empty if they have no common ancestor
	Ahead     []Commit // BASE..HEAD, oldest first
	BehindBy  int
}

// Compare compares a head with a base.
func (g *Graph) Compare(base, head string) (c Comparison) {
	inBase, inHead := g.ancestors(base), g.ancestors(head)
	if base == head {
		c.MergeBase = base
	}
	for _, commit := range g.commits {
		switch {
		case inBase[commit.SHA] && inHead[commit.SHA]:
			c.MergeBase = commit.SHA
		case inBase[commit.SHA]:
			c.BehindBy++
		case inHead[commit.SHA]:
			c.Ahead = append(c.Ahead, commit)
		}
	}
	return c
}

// Status is GitHub's word for the comparison: ahead, behind, diverged or identical.
func (c Comparison) Status() string {
	switch ahead, behind := len(c.Ahead) > 0, c.BehindBy > 0; {
	case ahead && behind, c.MergeBase == "":
		return "diverged"
	case ahead:
		return "ahead"
	case behind:
		return "behind"
	}
	return "identical"
}

// Files lists each file that the head has changed since the merge base. What the base has changed is not among them.
func (c Comparison) Files() (files []File) {
	listed := map[File]bool{}
	for _, commit := range c.Ahead {
		for _, file := range commit.Files {
			if !listed[file] {
				listed[file], files = true, append(files, file)
			}
		}
	}
	return files
}

// FileNames lists the names in Files, with both names of a renamed file.
func (c Comparison) FileNames() (names []string) {
	for _, file := range c.Files() {
		if names = append(names, file.Name); file.RenamedFrom != "" {
			names = append(names, file.RenamedFrom)
		}
	}
	return names
}

// FirstParents follows first parents from head back to base. It returns the commits after base, oldest first, and
// false if that way does not lead to base.
func (g *Graph) FirstParents(base, head string) (commits []string, found bool) {
	for ; head != base; head = g.Commit(head).Parents[0] {
		if len(g.Commit(head).Parents) == 0 {
			return nil, false
		}
		commits = append(commits, head)
	}
	slices.Reverse(commits)
	return commits, true
}
