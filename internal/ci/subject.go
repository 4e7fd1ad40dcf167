package ci

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Subject is what gets built: a pull request, or one head of a branch. A later
// push to a branch supersedes nothing, so each head is a subject of its own.
type Subject struct {
	Repository  string // owner/name, in lower case
	Number      int
	Branch, SHA string
}

// PR returns the subject for a pull request's or an issue's number.
func PR(repository string, number int) Subject {
	return Subject{Repository: strings.ToLower(repository), Number: number}
}

// Branch returns the subject for a head of a branch.
func Branch(repository, name, sha string) Subject {
	return Subject{Repository: strings.ToLower(repository), Branch: name, SHA: sha}
}

// IsBranch reports whether the subject is a head of a branch, or a group in the merge queue.
func (s Subject) IsBranch() bool { return s.Branch != "" }

// IsPR reports whether the subject is a pull request, or an issue that someone gave a command on.
func (s Subject) IsPR() bool { return !s.IsBranch() }

// String is the subject's key: "owner/name#7" or "owner/name@branch commit".
func (s Subject) String() string {
	if s.IsBranch() {
		return s.Repository + "@" + s.Branch + " " + s.SHA
	}
	return s.Repository + "#" + strconv.Itoa(s.Number)
}

// WhyClosed says what it means that the subject is closed.
func (s Subject) WhyClosed() string {
	if s.IsBranch() {
		return "The branch was deleted, or left the merge queue"
	}
	return "The pull request was closed"
}

// ParseSubject reads a subject's key.
func ParseSubject(key string) (Subject, error) {
	if repository, head, ok := strings.Cut(key, "@"); ok {
		branch, sha, _ := strings.Cut(head, " ")
		return Branch(repository, branch, sha), nil
	}
	repository, digits, _ := strings.Cut(key, "#")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return Subject{}, fmt.Errorf("%q is not a subject", key)
	}
	return PR(repository, number), nil
}

// Facts is what GitHub says of a subject. A branch is its own base, unless it
// is a group in the merge queue; it is closed once it is deleted.
type Facts struct {
	SHA       string    `json:"sha"`
	Base      string    `json:"base"`
	BaseSHA   string    `json:"baseSha"`
	StackBase string    `json:"stackBase,omitempty"` // for a layer of a stack, the branch that the whole stack is for
	Tip       string    `json:"tip,omitempty"`       // of a branch
	Title     string    `json:"title,omitempty"`
	Page      string    `json:"page,omitempty"` // its address on GitHub
	Author    string    `json:"author,omitempty"`
	Fork      bool      `json:"fork,omitempty"`
	Draft     bool      `json:"draft,omitempty"`
	Closed    bool      `json:"closed,omitempty"`
	Merged    bool      `json:"merged,omitempty"`
	MergedBy  string    `json:"mergedBy,omitempty"`
	MergedAt  time.Time `json:"mergedAt,omitzero"`
	Overtaken bool      `json:"overtaken,omitempty"` // the branch has moved on
	Conflict  bool      `json:"conflict,omitempty"`
	// ConflictUnknown says that GitHub was still working out whether there is one.
	ConflictUnknown bool      `json:"conflictUnknown,omitempty"`
	CreatedAt       time.Time `json:"createdAt,omitzero"`
	UpdatedAt       time.Time `json:"updatedAt,omitzero"`
	// Labels are spelt as on GitHub. Only those that the config names are kept up to date.
	Labels []string `json:"labels,omitempty"`
}

// Known reports whether GitHub has been asked yet.
func (f Facts) Known() bool { return f.SHA != "" }

// Open reports whether the subject is known and still wants builds.
func (f Facts) Open() bool { return f.Known() && !f.Closed }

// Destination is the branch that the head will end up on, and whose jobs it must pass.
func (f Facts) Destination() string { return cmp.Or(f.StackBase, f.Base) }

// Agrees reports whether two readings call for the same builds.
func (f Facts) Agrees(other Facts) bool {
	return f.SHA == other.SHA && f.Base == other.Base && f.StackBase == other.StackBase && f.Draft == other.Draft && f.Closed == other.Closed &&
		f.Merged == other.Merged
}
