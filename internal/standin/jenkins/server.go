// Package jenkins is an in-memory stand-in for a Jenkins controller, for
// tests and for the demo. It serves the part of the HTTP API that starts,
// follows and stops builds, with the awkward parts left in: requests merge in
// the queue and wait for its lock, queue items are forgotten, a restart gives
// pipelines new queue ids, undeclared parameters disappear.
//
// It follows the source of Jenkins and its plugins. It has not been compared
// with a live server.
//
// Nothing happens in the background. Whatever has become due by Options.Now
// happens at the next request or method call, and a build runs until it is
// stopped or Finish is called.
//
// Jobs are named by their full Jenkins name, such as "team/project/PR-7". A
// branch's job has an encoded name: "feature/x" is "project/feature%2Fx".
package jenkins

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Options configure a Server.
//
// The functions are called with the server locked, so they must not call it.
type Options struct {
	// User and Token are the only credentials that are accepted.
	User, Token string
	// ContextPath is the prefix Jenkins is served under, such as "/jenkins".
	ContextPath string
	// RootURL is the configured root URL, context path included, that the url
	// fields of answers use. If empty, it is derived from the request.
	RootURL string
	// Now defaults to time.Now.
	Now func() time.Time
	// Head returns the current head of "PR-7" or of a branch.
	Head func(ref string) (sha string)
	// Refs returns the pull requests and branches that a scan discovers.
	Refs func() []string
}

// Server is the stand-in. It is an http.Handler and safe for concurrent use.
type Server struct {
	opts Options

	mu      sync.Mutex
	now     time.Time // read once for each request or call
	root    *node
	history []*run // every build ever started, oldest first
	running []*run
	leaked  []*run  // finished, and still shown on an executor
	scans   []*node // projects whose scan is under way

	queue         []*queueItem
	left          []*queueItem // in the order in which they left
	lastID        int64
	lastRequestID int64 // the last id given to a request for a build

	queueHeld, scansHeld, checkoutsHeld bool

	queueLock   sync.Mutex // never taken while mu is held
	lockTime    atomic.Int64
	lockWaiters atomic.Int64

	down  bool
	boots int
}

// New returns a Jenkins without jobs.
func New(opts Options) *Server {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Head == nil {
		opts.Head = func(string) string { return "" }
	}
	if opts.Refs == nil {
		opts.Refs = func() []string { return nil }
	}
	opts.ContextPath = strings.TrimSuffix("/"+strings.Trim(opts.ContextPath, "/"), "/")
	return &Server{opts: opts, root: &node{children: map[string]*node{}}}
}

// enter locks the server and catches up with the clock. The function it
// returns starts whatever the caller has made ready, and unlocks.
func (s *Server) enter() (leave func()) {
	s.mu.Lock()
	s.now = s.opts.Now()
	s.advance()
	return func() {
		defer s.mu.Unlock()
		s.advance()
	}
}
