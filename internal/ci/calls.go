package ci

import (
	"strconv"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
)

// The requests below are what the rules ask of GitHub and of the store. Those that only breakages and recover need
// stand beside their rules, and package build has those for Jenkins.

// ReadLogin reads the login of ci-bot's own account.
type ReadLogin struct{ call.Returns[string] }

// ReadFacts reads the subject.
type ReadFacts struct{ call.Returns[Facts] }

// ReadRole asks a question about someone's rights.
type ReadRole struct {
	call.Returns[authz.Answer]
	Question authz.Question
}

// ReadTip reads the commit that a branch is at.
type ReadTip struct {
	call.Returns[string]
	Branch string
}

// FetchCommands stores the commands of a pull request's comments, reviews and labels in its inbox.
type FetchCommands struct{ call.Returns[struct{}] }

// ReadChecks reads other systems' statuses and check runs on a commit.
type ReadChecks struct {
	call.Returns[Checks]
	SHA  string
	Last Checks // the last reading, which spares the quota if nothing has changed
}

// ReadFiles lists the files that a pull request changes at one head and base.
type ReadFiles struct {
	call.Returns[Files]
	SHA, Base string
}

// Files is the result of ReadFiles.
type Files struct {
	Names    []string
	CutShort bool // there are more
}

// CompareCommits compares two commits.
type CompareCommits struct {
	call.Returns[Comparison]
	Base, Head string
}

// Comparison is the result of CompareCommits. The call fails as Missing if a commit is gone, or if the two have
// no common ancestor.
type Comparison struct {
	Status   Relation
	AheadBy  int   // commits that only Head has, with those of branches that were merged into it
	BehindBy int   // commits that only Base has
	Files    Files // what Head has changed since the merge base
}

// Relation is how a head stands to a base, in GitHub's words.
type Relation string

// The relations.
const (
	Identical Relation = "identical"
	Ahead     Relation = "ahead" // the head descends from the base
	Behind    Relation = "behind"
	Diverged  Relation = "diverged"
)

// ListCommits lists the first-parent commits after Base, up to and including Head.
type ListCommits struct {
	call.Returns[Commits]
	Base, Head string
}

// Commits is the result of ListCommits. It has no SHAs if either flag is set.
type Commits struct {
	SHAs     []string // oldest first; the first one's parent is Base
	Diverged bool     // Head's first parents do not lead to Base, as after a force-push
	TooMany  bool     // more than MaxListedCommits lie between them
}

// MaxListedCommits bounds ListCommits. The commits of branches that were merged count too.
const MaxListedCommits = 1000

// FindMergedPR finds the merged pull request that brought a commit to a branch.
type FindMergedPR struct {
	call.Returns[MergedPR]
	Branch, SHA string
}

// MergedPR is the result of FindMergedPR. Number is 0 if there is none, or if several could be meant.
type MergedPR struct {
	Number        int
	Author, Title string
}

// ReadCompanion reads another repository's pull request.
type ReadCompanion struct {
	call.Returns[CompanionFacts]
	Repository string
	Number     int
	Last       CompanionFacts // the last reading, which spares the quota if nothing has changed
}

// ReadAccess asks whether someone may read another repository.
type ReadAccess struct {
	call.Returns[bool]
	Repository, Login string
}

// ReadPeers reads from the store who shares a head, and what its gate shows.
type ReadPeers struct {
	call.Returns[Peers]
	SHA string
}

// Peers is the result of ReadPeers.
type Peers struct {
	States []State // of the other subjects at the head
	Green  bool    // GitHub is known to show the gate open
}

// TakeSlot asks the store for one of the slots of a job with maxConcurrent, and returns whether the run has one.
type TakeSlot struct {
	call.Returns[bool]
	Run *Run
}

// MergePR merges the pull request, if its head is still this commit.
type MergePR struct {
	call.Returns[struct{}]
	SHA string
}

// Enqueue adds the pull request to the merge queue, if its head is still this commit.
type Enqueue struct {
	call.Returns[struct{}]
	SHA string
}

// Dequeue takes the pull request out of the merge queue, if it is there.
type Dequeue struct{ call.Returns[struct{}] }

// ReadQueue reads where the pull request stands with the merge queue.
type ReadQueue struct{ call.Returns[QueuePlace] }

// QueuePlace is the result of ReadQueue.
type QueuePlace struct {
	Queued, Merged bool
	// RemovedAt and Reason tell of the last time that it left the queue, if it ever has.
	RemovedAt time.Time
	Reason    string
}

func (Enqueue) Key() call.Key   { return call.Key{Lifetime: call.Once, Kind: "enqueue"} }
func (Dequeue) Key() call.Key   { return call.Key{Lifetime: call.Once, Kind: "dequeue"} }
func (ReadQueue) Key() call.Key { return untilNewInput("queue", "") }

func (ReadLogin) Key() call.Key     { return untilNewInput("login", "") }
func (ReadFacts) Key() call.Key     { return untilNewInput("facts", "") }
func (r ReadRole) Key() call.Key    { return untilNewInput("role", r.Question.Login+" "+r.Question.Team) }
func (r ReadTip) Key() call.Key     { return untilNewInput("tip", r.Branch) }
func (FetchCommands) Key() call.Key { return untilNewInput("commands", "") }
func (r ReadChecks) Key() call.Key  { return untilNewInput("checks", r.SHA) }
func (r ReadPeers) Key() call.Key   { return untilNewInput("peers", r.SHA) }
func (r MergePR) Key() call.Key     { return call.Key{Lifetime: call.Once, Kind: "merge", Name: r.SHA} }

// Key gives the result a lifetime that outlasts new input, since the files of one head and base never change.
// Commands can therefore be taken while a long list is being read.
func (r ReadFiles) Key() call.Key {
	return whileFresh("files", r.SHA+" "+r.Base)
}

func (r CompareCommits) Key() call.Key {
	return whileFresh("compare", r.Base+" "+r.Head)
}

func (r ListCommits) Key() call.Key {
	return whileFresh("commits", r.Base+" "+r.Head)
}

func (r FindMergedPR) Key() call.Key {
	return whileFresh("merged pull request", r.Branch+" "+r.SHA)
}

func (r ReadCompanion) Key() call.Key {
	return untilNewInput("companion", r.Repository+"#"+strconv.Itoa(r.Number))
}

func (r ReadAccess) Key() call.Key { return untilNewInput("access", r.Repository+" "+r.Login) }

func (r TakeSlot) Key() call.Key {
	return whileFresh("slot", r.Run.ID)
}

func untilNewInput(kind, name string) call.Key {
	return call.Key{Lifetime: call.UntilNewInput, Kind: kind, Name: name}
}

func whileFresh(kind, name string) call.Key {
	return call.Key{Lifetime: call.WhileFresh, Kind: kind, Name: name}
}
