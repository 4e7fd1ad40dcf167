package watch

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// Resync finds the comments, reviews, labels, pushes, new pull requests, closes and
// merges that no webhook brought, and treats them as if one had.
type Resync struct {
	projects     matrix.Projects
	firstServed  map[string]time.Time // when each repository was first served
	interval     time.Duration
	store        *store.Store
	github       *github.Client
	identities   *Identities
	configuredAt time.Time // when these projects came into force

	// reviewETags saves quota: every comment changes its pull request's time, which has the reviews read again. Losing an
	// ETag costs only one request, so they are not stored.
	reviewETags *expirable.LRU[ci.Subject, string]
}

// NewResync returns the catch-up for these projects.
func NewResync(projects matrix.Projects, since map[string]time.Time, interval time.Duration, s *store.Store, client *github.Client, identities *Identities) *Resync {
	const pullRequests = 10_000
	return &Resync{projects, since, interval, s, client, identities, time.Now(), expirable.NewLRU[ci.Subject, string](pullRequests, nil, 0)}
}

// round is one reading of a repository's listings.
type round struct {
	*Resync
	repository string
	project    *matrix.Project
	since      time.Time
	login      string
	cursor     store.Cursor
	// unexplained holds the pull requests that were listed with a command label for which no event was found.
	unexplained map[ci.Subject]bool
	// confirm gives the repository's id, and fails if its name has passed to another. A round
	// calls it before it takes anything from a listing, so an idle repository is not asked.
	confirm func() (int64, error)
}

// Round is the handler of a Resync row.
func (r *Resync) Round(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	n := &round{Resync: r, repository: lease.Name, project: r.projects[lease.Name], since: r.firstServed[lease.Name], unexplained: map[ci.Subject]bool{}}
	if again = r.next(lease.Name, time.Now()); n.project == nil {
		return again, nil
	}
	n.confirm = sync.OnceValues(func() (int64, error) { return r.identities.Confirm(ctx, n.repository) })
	if n.login, err = r.github.Login(ctx); err != nil {
		return again, err
	}
	if n.cursor, err = r.store.Cursor(ctx, n.repository); err != nil {
		return again, err
	}
	before := n.cursor
	n.cursor.Reviews, n.cursor.Updated = maps.Clone(before.Reviews), maps.Clone(before.Updated)
	n.noteCommandLabels()
	n.notePhrases()

	// Each listing has its own cursor, so one that fails holds up no other.
	began := time.Now()
	failures := []error{n.pullRequests(ctx), n.labelCommands(ctx),
		n.comments(ctx, &n.cursor.Comments, r.github.ChangedComments),
		n.comments(ctx, &n.cursor.DiffComments, r.github.ChangedDiffComments),
		n.reviews(ctx)}
	// After a start, no gate opens until this is recorded. A listing that GitHub refuses would keep them closed for good.
	if !slices.ContainsFunc(failures, func(err error) bool { return call.Is(err, call.Unknown) || call.Is(err, call.NotDone) }) {
		failures = append(failures, r.store.CaughtUp(ctx, n.repository, began))
	}
	if err = n.branches(ctx); err == nil {
		var due time.Time
		if due, err = n.schedules(ctx, lease); !due.IsZero() && due.Before(again) {
			again = due
		}
	}
	err = errors.Join(append(failures, err)...)
	if call.Is(err, call.Missing) { // as for an App, once a private repository has been transferred
		_, why := n.confirm()
		err = errors.Join(err, why)
	}
	if soon := time.Now().Add(eventLag); len(n.unexplained) > 0 && soon.Before(again) {
		again = soon
	}
	if !reflect.DeepEqual(before, n.cursor) {
		err = errors.Join(err, r.store.SaveCursor(ctx, lease, n.cursor))
	}
	return again, err
}

// next gives each repository its own moment in the period, so that many do not all come at once.
func (r *Resync) next(repository string, now time.Time) time.Time {
	if len(r.projects) == 1 {
		return now.Add(r.interval)
	}
	offset := time.Duration(float64(r.interval) * float64(crc32.ChecksumIEEE([]byte(repository))) / math.MaxUint32)
	return now.Add(-offset).Truncate(r.interval).Add(r.interval + offset)
}

// seed records the open pull requests that have not changed since the first start.
func (n *round) seed(ctx context.Context) error {
	prs, err := n.github.OpenPRs(ctx, n.repository)
	if err != nil {
		return err
	}
	var old []ci.State
	for _, pr := range prs {
		if pr.Facts.UpdatedAt.Before(n.since) {
			old = append(old, ci.State{Subject: ci.PR(n.repository, pr.Number), Facts: pr.Facts})
		}
	}
	err = n.store.Seed(ctx, old)
	for i := 0; err == nil && i < len(old) && n.project.Trigger == config.TriggerJenkins; i++ {
		err = n.store.Wake(ctx, store.Drive, old[i].Subject.String()) // to adopt their builds
	}
	n.cursor.Seeded = err == nil
	return err
}

func (n *round) pullRequests(ctx context.Context) error {
	if !n.cursor.Seeded {
		if err := n.seed(ctx); err != nil {
			return err
		}
	}
	listing := n.cursor.PRs
	changes, err := n.github.ChangedPRs(ctx, n.repository, listing.ETag, listing.From(n.since))
	if err != nil || changes.Items == nil && changes.ETag == listing.ETag {
		return err
	}
	if _, err := n.confirm(); err != nil {
		return err
	}
	updated := map[int]time.Time{}
	for _, pr := range slices.Backward(changes.Items) {
		if err := n.pullRequest(ctx, pr, n.cursor.PRs.From(n.since)); err != nil {
			return err
		}
		// A review moves its pull request's time. Another in the same second does
		// not, so the reviews are read once more when that second is surely over.
		if updated[pr.Number] = pr.Facts.UpdatedAt; !pr.Facts.UpdatedAt.Equal(n.cursor.Updated[pr.Number]) {
			if n.cursor.Reviews == nil {
				n.cursor.Reviews = map[int]time.Time{}
			}
			n.cursor.Reviews[pr.Number] = pr.Facts.UpdatedAt.Add(2 * time.Second)
		}
		listing.Advance(pr.Facts.UpdatedAt)
	}
	listing.ETag = changes.ETag
	n.cursor.PRs, n.cursor.Updated = listing, updated
	return nil
}

func (n *round) pullRequest(ctx context.Context, pr github.PR, from time.Time) error {
	subject := ci.PR(n.repository, pr.Number)
	if err := n.listedLabels(ctx, subject, pr.Facts); err != nil {
		return err
	}
	switch known, err := n.store.Facts(ctx, subject); {
	case err != nil:
		return err
	case !known.Known() && !pr.Facts.Closed:
		return n.store.AddHints(ctx, subject, ci.HintHead, ci.HintExpect(pr.Facts, ""))
	case known.Known() && (!known.Agrees(pr.Facts) || known.Title != pr.Facts.Title || !known.AgreesOnLabels(pr.Facts, n.project.GateLabels())),
		!known.Known() && !pr.Facts.MergedAt.Before(from):
		return n.store.AddHints(ctx, subject, ci.HintFacts, ci.HintExpect(pr.Facts, ""))
	}
	return nil
}

type lister func(ctx context.Context, repository, etag string, since time.Time) (github.Changes[github.Comment], error)

func (n *round) comments(ctx context.Context, cursor *store.Listing, list lister) error {
	listing := *cursor
	changes, err := list(ctx, n.repository, listing.ETag, listing.From(n.since))
	if err == nil && changes.Items != nil {
		_, err = n.confirm() // Another repository's times would move the cursor past this one's commands.
	}
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(changes.Items) {
		listing.Advance(c.UpdatedAt)
		if !c.CreatedAt.Before(n.since.Truncate(time.Second)) {
			if err := n.comment(ctx, c, !listing.Read); err != nil {
				return err
			}
		}
	}
	listing.ETag, listing.Read = changes.ETag, true
	*cursor = listing
	return nil
}

func (n *round) reviews(ctx context.Context) error {
	var failures []error
	for _, number := range slices.Sorted(maps.Keys(n.cursor.Reviews)) {
		settled := time.Now().After(n.cursor.Reviews[number])
		err := n.reviewsOf(ctx, ci.PR(n.repository, number))
		if err == nil && settled || call.Is(err, call.Missing) {
			delete(n.cursor.Reviews, number)
			err = nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (n *round) reviewsOf(ctx context.Context, subject ci.Subject) error {
	etag, _ := n.reviewETags.Get(subject)
	reviews, err := n.github.Reviews(ctx, subject, etag)
	for _, c := range reviews.Items {
		if err == nil && c.CreatedAt.After(n.since) {
			err = n.comment(ctx, c, false)
		}
	}
	if err == nil {
		n.reviewETags.Add(subject, reviews.ETag)
	}
	return err
}

// notePhrases records since when each phrase counts. A pull request's older comments and reviews are read again
// at times, and in those the phrase was meant for another bot.
func (n *round) notePhrases() {
	known := n.cursor.PhrasesSince
	n.cursor.PhrasesSince = nil
	for _, phrase := range n.project.Vocabulary.Phrases {
		if n.cursor.PhrasesSince == nil {
			n.cursor.PhrasesSince = map[string]time.Time{}
		}
		n.cursor.PhrasesSince[phrase.Text] = cmp.Or(known[phrase.Text], n.newWordsSince())
	}
}

// newWordsSince is the time from which a phrase or a label counts that this round is the first to know.
func (n *round) newWordsSince() time.Time {
	if n.cursor.Seeded {
		return n.configuredAt.UTC().Truncate(time.Second)
	}
	return n.since.UTC().Truncate(time.Second) // this is the repository's first round
}

// comment stores a comment that holds a command, unless it is stored already.
func (n *round) comment(ctx context.Context, c github.Comment, firstReading bool) error {
	vocabulary := n.project.Vocabulary
	vocabulary.PhrasesSince = n.cursor.PhrasesSince
	record := c.Record(vocabulary, n.login)
	if record == nil || c.Subject.Number == 0 {
		return nil
	}
	// GitHub's times cannot tell what came before the first start within its own
	// second. What the first reading shows of that second is taken to be history.
	if firstReading && c.CreatedAt.Before(n.since) {
		record.Stage = ci.History
	}
	id, err := n.confirm()
	if err == nil {
		_, err = n.store.AddCommentFrom(ctx, id, c.Subject, record)
	}
	return err
}
