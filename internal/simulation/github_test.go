package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/report"
	"ci-bot/internal/standin/git"
)

type gitHub struct {
	*world
	prs        []*pullRequest
	heads      []*pullRequest // of master, which have facts and nothing else
	macos      map[string]ci.CheckResult
	checkedAt  map[string]reading // ci-bot's last of macos
	everPassed map[string]bool
	wentGreen  map[string]bool // the last gate that ci-bot wrote on the commit was open
	commits    int
	graph      git.Graph
	statuses   map[string]map[string]report.Status // by commit and name
	posts      []*post
	companions []*ci.CompanionFacts // the pull requests of another repository
}

type pullRequest struct {
	subject   ci.Subject
	facts     ci.Facts
	mergedAs  string    // the commit on master
	changed   time.Time // when its head, base or state last did
	comments  []ci.Comment
	queue     ci.QueuePlace
	eras      []*era
	writtenIn map[string]*era // by comment
	// The facts before a label last changed, and when it did.
	beforeLabel  ci.Facts
	labelChanged time.Time
	labelSeenAt  time.Time // when ci-bot first stored the label v8
	// What ci-bot last read, and when.
	read   ci.Facts
	readAt time.Time
}

type reading struct {
	at     time.Time
	result ci.CheckResult
}

// era is a time in which a pull request had one head and one base.
type era struct {
	ci.Facts
	began time.Time
	seen  bool // by ci-bot
}

// post is a comment by ci-bot.
type post struct {
	subject ci.Subject
	body    string
}

func newGitHub(w *world) *gitHub {
	return &gitHub{world: w, checkedAt: map[string]reading{}, everPassed: map[string]bool{}, wentGreen: map[string]bool{},
		macos: map[string]ci.CheckResult{}, statuses: map[string]map[string]report.Status{}}
}

func (g *gitHub) pr(subject ci.Subject) *pullRequest {
	all := slices.Concat(g.prs, g.heads)
	return all[slices.IndexFunc(all, func(pr *pullRequest) bool { return pr.subject == subject })]
}

func (g *gitHub) KnownLogin() string                    { return "robot" }
func (g *gitHub) Login(context.Context) (string, error) { return "robot", nil }
func (g *gitHub) Account(string) string                 { return "" }
func (g *gitHub) ScarceUntil(string) time.Time          { return time.Time{} }

// maxLag is how long after a change a read may still show what was before.
const maxLag = 3 * time.Second

func (g *gitHub) tip() string { return tipAfter(g.heads) }

func tipAfter(heads []*pullRequest) string {
	if len(heads) == 0 {
		return "the first commit"
	}
	return heads[len(heads)-1].facts.SHA
}

func (g *gitHub) Facts(_ context.Context, subject ci.Subject) (ci.Facts, error) {
	return read(g.world, func() (ci.Facts, error) {
		pr := g.pr(subject)
		facts, lags := pr.facts, g.now.Sub(pr.changed) < maxLag && g.chance(0.5)
		switch {
		case subject.IsBranch():
			if facts.Tip = g.tip(); lags && facts.Tip == facts.SHA {
				facts.Tip = tipAfter(g.heads[:len(g.heads)-1])
			}
			facts.Overtaken = facts.Tip != facts.SHA
		case lags && len(pr.eras) == 1:
			return ci.Facts{}, errMissing
		case lags:
			g.note("read lags")
			facts = pr.eras[len(pr.eras)-2].Facts
		case pr.labelChanged.After(pr.changed) && g.now.Sub(pr.labelChanged) < maxLag && g.chance(0.5):
			g.note("read lags behind a label")
			facts = pr.beforeLabel
		}
		pr.read, pr.readAt = facts, g.now
		return facts, nil
	})
}

func (g *gitHub) Checks(_ context.Context, _, sha string, _ ci.Checks, _ []string) (ci.Checks, error) {
	return read(g.world, func() (ci.Checks, error) {
		g.checkedAt[sha] = reading{g.now, g.macos[sha]}
		return ci.Checks{Runs: ci.CheckList{Results: map[string]ci.CheckResult{"macos": g.macos[sha]}}}, nil
	})
}

func (g *gitHub) Merge(_ context.Context, subject ci.Subject, sha, _ string) error {
	pr := g.pr(subject)
	g.checkMerge(pr, sha)
	g.checkMergeRequirements(pr)
	g.checkRecentBase(pr)
	return g.call(func() error {
		if pr.facts.SHA != sha || pr.facts.Closed || !g.calm && g.chance(0.2) {
			return &call.Failure{Cause: call.Outdated, Reason: "modified"}
		}
		if g.mergeQueue {
			return &call.Failure{Cause: call.Refused, Err: ci.ErrQueueRequired}
		}
		g.merge(pr, "robot")
		return nil
	}, true)
}

func (g *gitHub) Ask(_ context.Context, _ string, q authz.Question) (authz.Answer, error) {
	return read(g.world, func() (authz.Answer, error) {
		if q.Login == "committer" {
			return authz.Answer{Permission: "write"}, nil
		}
		return authz.Answer{Permission: "read"}, nil
	})
}

func (g *gitHub) SetStatus(_ context.Context, _, sha string, status report.Status) error {
	return g.call(func() error {
		g.note("status", sha, status)
		// The last result of a commit that is nobody's head stands, and may be written again whatever has changed since.
		stands := g.wentGreen[sha] && len(ci.Gatekeepers(g.db.statesAt(sha))) == 0
		if status.IsGate() && status.State == report.Success && !stands {
			g.checkGreen(sha)
			g.checkGreenRequirements(sha)
		}
		if status.IsGate() {
			g.wentGreen[sha] = status.State == report.Success
		}
		g.noteStatus(status)
		put(g.statuses, sha, status.Name, status)
		return nil
	}, true)
}

func (g *gitHub) Comment(_ context.Context, subject ci.Subject, body string) (id int64, err error) {
	var created int64
	if err := g.call(func() error {
		g.note("post", subject, body[:min(len(body), 150)])
		g.posts = append(g.posts, &post{subject, body})
		created = int64(len(g.posts))
		return nil
	}, true); err != nil {
		return 0, err
	}
	return created, nil
}

func (g *gitHub) Edit(_ context.Context, _ string, id int64, body string) error {
	return g.call(func() error {
		g.posts[id-1].body = body
		return nil
	}, true)
}

func (g *gitHub) FindComment(_ context.Context, subject ci.Subject, marker string, _ time.Time) (int64, error) {
	return read(g.world, func() (int64, error) {
		return int64(1 + slices.IndexFunc(g.posts, func(p *post) bool { return p.subject == subject && strings.Contains(p.body, marker) })), nil
	})
}

func (g *gitHub) marked(subject ci.Subject, name string) []*post {
	return slices.DeleteFunc(slices.Clone(g.posts), func(p *post) bool { return p.subject != subject || !strings.Contains(p.body, report.Marker(name)) })
}

// touchesDocs holds for every second commit.
func touchesDocs(sha string) bool { return sha[6]%2 == 0 }

func (g *gitHub) Files(_ context.Context, subject ci.Subject, sha, _ string) ([]string, bool, error) {
	files, err := read(g.world, func() ([]string, error) {
		switch {
		case g.now.Sub(g.pr(subject).changed) < maxLag && g.chance(0.3):
			g.note("no files listed")
			return nil, nil
		case g.reuses(): // the pull request as a whole changes more than its last commit does
			return []string{"docs/a.md", "src/a.cc"}, nil
		case touchesDocs(sha):
			return []string{"docs/a.md"}, nil
		}
		return []string{"src/a.cc"}, nil
	})
	return files, false, err
}

func (g *gitHub) Tip(context.Context, string, string) (string, error) {
	return read(g.world, func() (string, error) { return g.tip(), nil })
}

func (g *gitHub) Commands(_ context.Context, subject ci.Subject, _ commands.Vocabulary, _ time.Time) ([]*ci.Comment, error) {
	return read(g.world, func() (all []*ci.Comment, _ error) {
		pr := g.pr(subject)
		for _, c := range pr.comments {
			if c.Label == "" {
				all = append(all, &c)
			}
		}
		return all, nil
	})
}
