package demo

import (
	"slices"
	"sync"

	"ci-bot/internal/standin/github"
)

// entry is a comment, a push or the merge. For the last two, the comment holds only the author.
type entry struct {
	github.Comment
	Pushed string // the new head
	Merged bool
}

// timeline keeps what happens on a pull request in the order in which it was first read.
type timeline struct {
	mu      sync.Mutex
	last    github.PR
	entries []entry
}

// read adds what has happened since the last reading, and returns the pull request with all its entries.
func (t *timeline) read(server *github.Server, number int) (github.PR, []entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	pr := server.PR(number)
	if t.last.SHA != "" && pr.SHA != t.last.SHA {
		t.entries = append(t.entries, entry{Comment: github.Comment{Author: pr.Author}, Pushed: pr.SHA})
	}
	places := map[int64]int{}
	for i, e := range t.entries {
		places[e.ID] = i
	}
	for _, c := range server.Comments(number) {
		if i, known := places[c.ID]; known {
			t.entries[i].Comment = c
		} else {
			t.entries = append(t.entries, entry{Comment: c})
		}
	}
	if pr.Merged && !t.last.Merged {
		t.entries = append(t.entries, entry{Comment: github.Comment{Author: pr.MergedBy}, Merged: true})
	}
	t.last = pr
	return pr, slices.Clone(t.entries)
}
