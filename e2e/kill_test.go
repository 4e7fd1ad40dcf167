package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

var (
	killCommands = flag.Int("commands", 20, "how many commands the kill test gives, in twenties; it kills once for each ten")
	killSeed     = flag.Uint64("kill-seed", 1, "the seed of the kill test's faults")
	killLate     = flag.Duration("late", 4*time.Second, "how long the kill test's Jenkins may keep a request waiting for its queue's lock")
)

const (
	// killJobs is how many jobs each pull request of the kill test has. Each command
	// starts one job of one pull request, so each must lead to exactly one build.
	killJobs = 20
	perKill  = 10
)

func TestKillsOnSQLite(t *testing.T) {
	t.Parallel()
	killTest(t, "", 1, func() {})
}

// It is not parallel, as it restarts the server under any other test.
func TestKillsOnPostgres(t *testing.T) {
	restart := testenv.Service(t, "CIBOT_TEST_POSTGRES_RESTART", "a command that restarts PostgreSQL")
	killTest(t, testenv.Postgres(t), 3, func() { testenv.OK(t, exec.Command("sh", "-c", restart).Run()) })
}

// dice is a source of chance for many goroutines.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(sides)
}

// flaky breaks a tenth of all requests.
func (d *dice) flaky() *fault {
	faults := []fault{answers(500), answers(502), answers(503), losesRequest, losesRequest, losesAnswer, losesAnswer, losesAnswer, hangs, actsAndHangs}
	return new(fault(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if roll := d.roll(10 * len(faults)); roll < len(faults) {
			faults[roll](w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	}))
}

// behindProxy cuts a request off with a 504 once it has taken two seconds. Jenkins
// goes on with it, and acts on it when it gets the queue's lock.
func behindProxy(inner *fault) *fault {
	return new(fault(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		patient, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		forwarded, answer, ended := copyOf(r).WithContext(patient), httptest.NewRecorder(), make(chan any, 1)
		go func() {
			defer func() { ended <- recover() }()
			(*inner)(answer, forwarded, service)
		}()
		select {
		case dropped := <-ended:
			if dropped != nil {
				panic(dropped)
			} else if patient.Err() == nil {
				relay(answer, w)
				return
			}
		case <-patient.Done():
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
}

// unsettleJenkins restarts it, or has its queue's lock held for a while unless it still is.
func (w *world) unsettleJenkins(d *dice, lockHeld *atomic.Bool) {
	if d.roll(2) == 0 {
		w.jenkins.Restart()
	} else if !lockHeld.Swap(true) {
		unlock := w.lockQueue()
		time.AfterFunc(*killLate, func() { unlock(); lockHeld.Store(false) })
	}
}

// killWorld has jobs of three kinds: with CI_BOT_RUN, with the commit alone, and with no parameters.
func killWorld(t *testing.T) *world {
	spec := manual + "  access: {commandsPerHour: 0}\n" + "  jenkins: {path: \"ci/{job}\"}\n  jobs:\n    - {name: job0, jenkins: {path: \"mb/{ref}\"}}\n"
	for i := 1; i < killJobs; i++ {
		spec += fmt.Sprintf("    - {name: job%d}\n", i)
	}
	w := newWorld(t, spec)
	w.flags = []string{"--resync", "1s", "--jenkins-resend-after", (2**killLate + 5*time.Second).String()}
	w.jenkins.SetLockTime(20 * time.Millisecond)
	w.jenkins.SetMultibranch("mb", jenkins.Multibranch{SuppressTriggers: true})
	for i := 1; i < killJobs; i++ {
		w.jenkins.SetJob(fmt.Sprint("ci/job", i), jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "CI_BOT_RUN")[:1+i%2]})
	}
	return w
}

func killTest(t *testing.T, database string, replicas int, restartDatabase func()) {
	w, d := killWorld(t), &dice{random: rand.New(rand.NewPCG(*killSeed, 0))}
	if database != "" {
		w.database = database
	}
	// The replicas start together, on an empty database.
	bots := make([]*process, replicas)
	for i := range bots {
		bots[i] = launch(t, w.environment(), w.arguments()...)
	}
	for _, p := range bots {
		p.awaitReady(t)
	}
	w.awaitRounds(2)
	w.toGitHub.fault.Store(d.flaky())
	w.toJenkins.fault.Store(behindProxy(d.flaky()))

	var prs []pull
	var lockHeld atomic.Bool
	kills := 0
	for given := 0; given < *killCommands; given += perKill {
		if w.bot.Store(bots[d.roll(replicas)]); given%killJobs == 0 {
			prs = append(prs, w.openPR())
			if d.roll(4) > 0 { // or else GitHub's webhook to Jenkins is lost
				w.jenkins.Discover("mb", fmt.Sprint("PR-", prs[len(prs)-1].number))
			}
		}
		// A comment gets one reply and GitHub allows 500 an hour, so each holds several commands.
		give := func(from, to int) {
			body := ""
			for job := from; job < to; job++ {
				body += fmt.Sprintf("@bot run ci [job%d]\n", job%killJobs)
			}
			w.bot.Store(bots[d.roll(replicas)])
			prs[len(prs)-1].comment([]string{"author", "committer"}[d.roll(2)], body)
		}
		victim, cut := d.roll(replicas), given+1+d.roll(perKill-1)
		give(given, cut)
		w.awaitRequests(1 + d.roll(15))
		w.unsettleJenkins(d, &lockHeld)
		w.awaitRequests(d.roll(15))
		bots[victim].end(syscall.SIGKILL)
		give(cut, given+perKill) // its webhook is lost if it goes to the victim
		if kills++; kills == *killCommands/perKill/2 {
			restartDatabase()
		}
		bots[victim] = w.start()
		w.awaitRequests(d.roll(40))
		w.finish("", "SUCCESS")
		w.github.SetRemaining(5000) // the test packs days of work into minutes
	}

	// The faults go on to the end.
	awaitFor(t, 20*time.Minute, "every command to be seen through", func() bool {
		w.finish("", "SUCCESS")
		w.github.SetRemaining(5000)
		for len(prs) > 0 && prs[0].seenThrough() {
			prs = prs[1:]
		}
		return len(prs) == 0
	})
	w.checkAllOnce(*killCommands)
	t.Logf("%d commands, %d kills, %d requests: 0 lost, 0 doubled, 0 left pending", *killCommands, kills, w.toGitHub.count("", "")+w.toJenkins.count("", ""))
}

// awaitRequests lets ci-bot get this many requests further.
func (w *world) awaitRequests(count int) {
	w.t.Helper()
	total := func() int { return w.toGitHub.count("", "") + w.toJenkins.count("", "") }
	want := total() + count
	awaitFor(w.t, 5*time.Minute, "more requests", func() bool { return total() >= want })
}

// seenThrough reports whether each comment has a reply and no status is pending.
func (p pull) seenThrough() bool {
	statuses := p.github.Statuses(p.sha())
	for _, status := range statuses {
		if status.State == "pending" {
			return false
		}
	}
	for _, c := range p.github.Comments(p.number) {
		if c.Author != bot && len(p.marked(fmt.Sprint("comment/", c.ID))) == 0 {
			return false
		}
	}
	return len(statuses) == killJobs+1 && len(p.marked("summary")) > 0
}

var marker = regexp.MustCompile(`<!-- ci-bot:.* -->`)

func (w *world) checkAllOnce(commands int) {
	builds := map[string]int{}
	for _, b := range w.jenkins.Builds() {
		builds[b.Job+" "+b.Parameters["HEAD_SHA"]]++
	}
	equal(w.t, "jobs built", len(builds), commands)
	equal(w.t, "builds", len(w.jenkins.Builds())+len(w.jenkins.Queue()), commands)
	for _, pr := range w.github.PRs() {
		w.checkPR(pr)
	}
}

func (w *world) checkPR(pr github.PR) {
	for name, status := range w.github.Statuses(pr.SHA) {
		equal(w.t, fmt.Sprintf("#%d %s (%s)", pr.Number, name, status.Description), status.State, "success")
	}
	var markers []string
	for _, c := range w.github.Comments(pr.Number) {
		if mark := marker.FindString(c.Body); mark != "" {
			equal(w.t, fmt.Sprintf("#%d has %s twice", pr.Number, mark), strings.Contains(strings.Join(markers, ""), mark), false)
			markers = append(markers, mark)
		}
	}
}
