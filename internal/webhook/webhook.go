// Package webhook is ci-bot's public face: it verifies a delivery, stores what
// it means, and only then answers 202. It asks neither service anything, and
// reads nothing of a delivery that does not bear the signature.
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
)

var statuses = map[Result]int{
	Stored: http.StatusAccepted, Ignored: http.StatusAccepted, Unsigned: http.StatusUnauthorized,
	Malformed: http.StatusBadRequest, TooLarge: http.StatusRequestEntityTooLarge, Unstored: http.StatusServiceUnavailable,
}

// Results lists them all.
var Results = slices.Collect(maps.Keys(statuses))

// Store is what deliveries leave in the database.
type Store interface {
	Ping(ctx context.Context) error
	AddComment(ctx context.Context, subject ci.Subject, c *ci.Comment) (bool, error)
	AddHints(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error
	ChecksChanged(ctx context.Context, commit store.Commit) error
	Overwritten(ctx context.Context, commit store.Commit, name string) error
	SummaryDeleted(ctx context.Context, subject ci.Subject, id int64) error
}

// Receiver takes deliveries for its projects.
type Receiver struct {
	Projects matrix.Projects
	Secret   []byte
	Store    Store
	Login    func() string // ci-bot's own account, if known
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
		if err := r.Store.Ping(c.Request.Context()); err != nil {
			c.String(http.StatusServiceUnavailable, "the database does not answer\n")
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	return router
}

func (r *Receiver) receive(c *gin.Context) (_ Result, message string) {
	const tooLarge = "the delivery is over the limit of 25 MB"
	if c.Request.ContentLength > MaxBody {
		return TooLarge, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, MaxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return TooLarge, tooLarge
	} else if err != nil {
		return Malformed, "the delivery was cut short"
	}
	if !github.Signed(c.Request.Header, body, r.Secret) {
		return Unsigned, "X-Hub-Signature-256 is missing or wrong; the webhook's secret must be ci-bot's"
	}
	event, err := github.ParseDelivery(c.Request.Header, body)
	if repository := event.Subject.Repository; repository != "" && r.Projects[repository] == nil {
		return Ignored, "the config has no Project for this repository"
	} else if err != nil {
		return Malformed, "malformed delivery: " + err.Error()
	}
	// GitHub may hang up, and does not try again; what it sent is stored all the same.
	stored, err := r.store(context.WithoutCancel(c.Request.Context()), event)
	switch {
	case err != nil:
		r.Log.Error("cannot store a delivery", "error", err)
		return Unstored, "the database cannot store the delivery"
	case stored:
		return Stored, "stored"
	}
	return Ignored, "nothing to do"
}

func (r *Receiver) store(ctx context.Context, event github.Event) (stored bool, err error) {
	switch project := r.Projects[event.Subject.Repository]; {
	case project == nil, event.Subject.Branch != "" && !project.Builds(event.Subject.Branch):
	case event.Check != nil:
		check, commit := event.Check, store.Commit{Repository: event.Subject.Repository, SHA: event.Check.SHA}
		if project.Requires(check.Name) {
			return true, r.Store.ChecksChanged(ctx, commit)
		}
		if check.IsStatus && project.Writes(check.Name) && !strings.EqualFold(check.By, r.Login()) {
			return true, r.Store.Overwritten(ctx, commit, check.Name)
		}
	case len(event.Hints) > 0:
		return true, r.Store.AddHints(ctx, event.Subject, event.Hints...)
	case event.DeletedSummary != 0:
		return true, r.Store.SummaryDeleted(ctx, event.Subject, event.DeletedSummary)
	case event.Comment != nil:
		if record := event.Comment.Record(project.Names(), r.Login()); record != nil {
			return r.Store.AddComment(ctx, event.Subject, record)
		}
	}
	return false, nil
}
