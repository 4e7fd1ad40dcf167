// Package webhook serves the routes that face the internet. It verifies a delivery, stores
// what it means, and only then answers 202. It sends no request to GitHub or Jenkins,
// and parses nothing of a delivery whose signature is wrong.
package webhook

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"ci-bot/internal/ci"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// MaxBody is the size over which GitHub sends no delivery.
const MaxBody = 25 << 20

// Result is what came of a delivery.
type Result string

// The results.
const (
	Stored    Result = "stored"
	Ignored   Result = "ignored" // it means nothing to ci-bot, or is known already
	Unsigned  Result = "unsigned"
	Malformed Result = "malformed"
	TooLarge  Result = "too_large"
	Unstored  Result = "unstored"
	Dropped   Result = "dropped" // it is large, and there was no room for it
)

var statuses = map[Result]int{
	Stored: http.StatusAccepted, Ignored: http.StatusAccepted, Unsigned: http.StatusUnauthorized,
	Malformed: http.StatusBadRequest, TooLarge: http.StatusRequestEntityTooLarge, Unstored: http.StatusServiceUnavailable,
	Dropped: http.StatusServiceUnavailable,
}

// Results lists them all.
var Results = slices.Collect(maps.Keys(statuses))

// Store is the part of the database that deliveries need.
type Store interface {
	Writable(ctx context.Context) error
	Lookup(ctx context.Context, name string, id int64) (byName, byID store.Repository, err error)
	RequestIDCheck(ctx context.Context, name string) error
	AddCommentFrom(ctx context.Context, repositoryID int64, subject ci.Subject, c *ci.Comment) (bool, error)
	AddHints(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error
	BaseMoved(ctx context.Context, repository, branch string) (told bool, err error)
	CommitStatuses(ctx context.Context, commit store.Commit) (store.CommitStatuses, error)
	ChecksChanged(ctx context.Context, commit store.Commit) error
	Overwritten(ctx context.Context, commit store.Commit, name string) error
	Wake(ctx context.Context, kind store.Kind, name string) error
	StateLabelsSeen(ctx context.Context, subject ci.Subject, labels []string, at time.Time) error
	SummaryDeleted(ctx context.Context, subject ci.Subject, id int64) error
}

// Receiver takes deliveries for its projects.
type Receiver struct {
	Projects matrix.Projects
	Secret   []byte
	Store    Store
	Spool    *Spool
	Login    func() string // ci-bot's own account, if known
	AppID    int64         // of ci-bot's App, or 0
	Count    func(Result)
	Log      *slog.Logger
}

// Handler serves the routes that face the internet, and no others.
func (r *Receiver) Handler() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.POST("/webhook", func(c *gin.Context) {
		result, message := r.receive(c)
		status := statuses[result]
		if r.Count(result); status >= http.StatusBadRequest {
			r.Log.Warn("delivery refused", "status", status, "why", message)
		}
		c.String(status, "%s\n", message)
	})
	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", func(c *gin.Context) {
		if err := r.Store.Writable(c.Request.Context()); err != nil {
			c.String(http.StatusServiceUnavailable, "the database takes no writes\n")
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	return router
}

func (r *Receiver) receive(c *gin.Context) (_ Result, message string) {
	const (
		tooLarge = "the delivery is over the limit of 25 MB"
		unsigned = "X-Hub-Signature-256 is missing or wrong; the webhook's secret must be ci-bot's"
	)
	if c.Request.ContentLength > MaxBody {
		return TooLarge, tooLarge
	}
	signature, possible := github.ClaimedSignature(c.Request.Header, r.Secret)
	if !possible {
		return Unsigned, unsigned
	}
	controller := http.NewResponseController(c.Writer)
	body, err := r.Spool.readBody(io.TeeReader(http.MaxBytesReader(c.Writer, c.Request.Body, MaxBody), signature), c.Request.ContentLength,
		func() { _ = controller.SetReadDeadline(time.Now()) }) // it fails only if the connection has ended
	defer body.close()
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return TooLarge, tooLarge
	case errors.Is(err, errNoRoom):
		return r.dropped(err)
	case err != nil:
		return Malformed, "the delivery was cut short"
	case !signature.Holds():
		return Unsigned, unsigned
	}

	// GitHub may hang up, and does not try again; what it sent is stored all the same.
	ctx := context.WithoutCancel(c.Request.Context())
	var event github.Event
	if lost := r.Spool.withBytes(ctx, body, func(whole []byte) { event, err = github.ParseDelivery(c.Request.Header, whole) }); lost != nil {
		return r.dropped(lost)
	}
	if event.Subject.Repository != "" {
		name, routeErr := r.route(ctx, event)
		if routeErr != nil {
			return r.unstored(routeErr)
		} else if r.Projects[name] == nil {
			return Ignored, "the config has no Project for this repository"
		}
		event.Subject.Repository = name
	}
	if err != nil {
		return Malformed, "malformed delivery: " + err.Error()
	}
	switch stored, err := r.store(ctx, event); {
	case err != nil:
		return r.unstored(err)
	case stored:
		return Stored, "stored"
	}
	return Ignored, "nothing to do"
}

func (r *Receiver) unstored(err error) (_ Result, message string) {
	r.Log.Error("cannot store a delivery", "error", err)
	return Unstored, "the database cannot store the delivery"
}

// dropped logs the cause, and keeps it out of the answer because it may contain a path.
func (r *Receiver) dropped(err error) (_ Result, message string) {
	r.Log.Warn("cannot keep a large delivery in TMPDIR", "error", err)
	return Dropped, errNoRoom.Error()
}

func (r *Receiver) store(ctx context.Context, event github.Event) (stored bool, err error) {
	switch project := r.Projects[event.Subject.Repository]; {
	case project == nil:
	case event.Subject.IsBranch():
		if project.Builds(event.Subject.Branch) {
			stored, err = true, r.addHints(ctx, event)
		}
		told, baseErr := r.Store.BaseMoved(ctx, event.Subject.Repository, event.Subject.Branch)
		return stored || told, errors.Join(err, baseErr)
	case event.Check != nil:
		check, commit := event.Check, store.Commit{Repository: event.Subject.Repository, SHA: event.Check.SHA}
		if project.Requires(check.Name) {
			return true, r.Store.ChecksChanged(ctx, commit)
		}
		if check.IsStatus && project.Writes(check.Name) && !strings.EqualFold(check.By, r.Login()) {
			return true, r.Store.Overwritten(ctx, commit, check.Name)
		}
	case event.Rerequest != nil:
		return r.rerequested(ctx, project, event)
	case event.Label != nil:
		return r.labelChanged(ctx, project, event)
	case len(event.Hints) > 0:
		return true, r.addHints(ctx, event)
	case event.DeletedSummary != 0:
		return true, r.Store.SummaryDeleted(ctx, event.Subject, event.DeletedSummary)
	case event.Comment != nil:
		if record := event.Comment.Record(project.Vocabulary, r.Login()); record != nil {
			return r.Store.AddCommentFrom(ctx, event.RepositoryID, event.Subject, record)
		}
	}
	return false, nil
}

func (r *Receiver) addHints(ctx context.Context, event github.Event) error {
	hints := event.Hints
	if event.Expected != "" {
		hints = append(hints, event.Expected)
	}
	return r.Store.AddHints(ctx, event.Subject, hints...)
}
