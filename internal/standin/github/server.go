// Package github is an in-memory stand-in for one GitHub repository: the part
// of the REST API that ci-bot uses, the webhooks it listens to, and methods
// that play the people who push, comment and merge.
//
// It follows GitHub's published description and has not been compared with a
// live server. Where that leaves room, it takes the reading that is harder on
// a client.
//
// Methods that act on a pull request, comment or merge group panic if there is
// no such thing, because that is a mistake in the calling scenario. Methods
// that only look return zero values.
package github

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"sync"
	"time"

	"ci-bot/internal/standin/git"
)

const defaultBranch = "master"

// Options configures a Server.
type Options struct {
	Repository string // "owner/name", matched in any case
	ID         int64  // the repository's; if zero, one that follows from its first name
	Private    bool
	Token      string           // the only token accepted, beside the App's
	Login      string           // the token's account; "ci-bot" if empty
	App        App              // if it has a Key; its account is then the default Login
	Secret     string           // signs deliveries
	Now        func() time.Time // time.Now if nil; must not call the Server
}

// Server holds one repository and serves the REST API at its root. It is safe
// for concurrent use.
type Server struct {
	opts        Options
	owner, name string
	started     time.Time
	mux         *http.ServeMux

	host       *Server  // set for a repository from AddRepository
	neighbours sync.Map // those that it has made, by name in lower case
	accountIDs sync.Map // of the accounts here and in those repositories, by login in lower case

	mu      sync.Mutex
	serial  int64
	deliver func(Delivery)
	outbox  []Delivery

	accounts    map[string]*userJSON // by lower-case login
	repos       map[string]*repoJSON // by lower-case owner: this one and its forks
	roles       map[string]string    // by lower-case login
	customRoles map[string]string    // their names, by lower-case login
	memberships map[membership]string

	issues       []*issue   // number N is at N-1
	comments     []*comment // by ascending ID
	diffComments []*comment // by ascending ID
	commits      map[string]*commit
	appRuns      map[int64]*checkRun // the App's check runs
	graph        git.Graph
	branches     map[string]string
	replica      *replica                  // set while reads lag
	groups       map[string]mergeGroupJSON // by branch

	labels      []*labelJSON
	issueEvents []*issueEvent // by ascending ID

	settings Settings
	refusals refusals
	oauth    oauth

	formerNames map[string]bool      // in lower case
	outsiders   map[string]time.Time // the tokens from before a transfer

	tokens              map[string]time.Time // the installation's, with their ends
	quota, graphQLQuota quota
	usage               Usage
}

// New returns a repository that has a master branch and nothing else.
func New(opts Options) *Server {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.App.Key != nil {
		opts.Login = cmp.Or(opts.Login, opts.App.Slug+"[bot]")
	}
	opts.Login = cmp.Or(opts.Login, "ci-bot")
	opts.ID = cmp.Or(opts.ID, int64(crc32.ChecksumIEEE([]byte(fold(opts.Repository)))))
	s := &Server{
		formerNames: map[string]bool{},
		opts:        opts,
		tokens:      map[string]time.Time{},
		accounts:    map[string]*userJSON{},
		repos:       map[string]*repoJSON{},
		roles:       map[string]string{},
		customRoles: map[string]string{},
		memberships: map[membership]string{},
		commits:     map[string]*commit{},
		appRuns:     map[int64]*checkRun{},
		branches:    map[string]string{},
		groups:      map[string]mergeGroupJSON{},
	}
	s.owner, s.name, _ = strings.Cut(opts.Repository, "/")
	s.started = s.now()
	s.account(s.owner).Type = "Organization"
	s.account(opts.Login)
	s.branches[defaultBranch] = s.newCommit(nil)
	s.mux = s.routes()
	return s
}

// unlock releases the lock and only then hands over the events raised under
// it, so that a receiver may call the Server.
func (s *Server) unlock() {
	outbox, deliver := s.outbox, s.deliver
	s.outbox = nil
	s.mu.Unlock()
	for _, d := range outbox {
		deliver(d)
	}
}

// now has GitHub's precision, so distinct events can share a timestamp.
func (s *Server) now() time.Time {
	return s.opts.Now().UTC().Truncate(time.Second)
}

// nextID starts above 32 bits, as GitHub's comment IDs now do.
func (s *Server) nextID() int64 {
	s.serial++
	return 1<<32 + s.serial
}

// freshHex returns 40 new hex digits. They depend only on what has happened so
// far, so a scenario can be replayed.
func (s *Server) freshHex() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", s.opts.Repository, s.nextID()))
	return hex.EncodeToString(sum[:20])
}

func fold(s string) string { return strings.ToLower(s) }
