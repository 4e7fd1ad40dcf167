package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/app"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/standin/github"
)

const simulated = "GitHub and Jenkins are stand-ins, and the builds are simulated. ci-bot itself is the real service."

// Once plays a short story on out, and fails unless it ends as it should.
func Once(ctx context.Context, out io.Writer, log *slog.Logger) error {
	return play(ctx, app.Settings{Log: log}, 200*time.Millisecond, func(ctx context.Context, p *playground) error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
		defer cancel()
		s := &story{playground: p, out: out}
		s.tell(ctx)
		return s.err
	})
}

// story plays the scripted demo. After its first error, its methods do nothing.
type story struct {
	*playground
	out  io.Writer
	pr   int
	read int // comments shown so far
	err  error
}

func (s *story) tell(ctx context.Context) {
	s.say(simulated)
	draft := ownPR
	draft.Draft = true
	s.open(draft, "a draft")
	s.github.SetFiles(s.pr, github.File{Name: annotatedFile})
	s.expectComment(ctx, "To start CI")

	s.comment(ctx, stranger, "@bot run ci", "may not")
	s.comment(ctx, author, "@bot run ci [all]", "successfully triggered")
	s.checkRun(ctx, flaky, report.CheckFailure, 1)
	s.gate(ctx, report.Failure, "")
	s.await(ctx, "the other builds", func() bool { return strings.Count(s.summary(), "✅") == len(s.project.Variants)-1 })
	s.say("\n== The greeting has become the summary")
	s.show(ctx, "only with `linkage=static`")

	s.comment(ctx, author, "@bot run ci [failed]", "successfully triggered : ["+flaky+"]")
	s.checkRun(ctx, flaky, report.CheckSuccess, 0)
	s.gate(ctx, report.Success, "")

	s.comment(ctx, committer, "@bot try [edge/static] with "+trialFlag, "Started as a trial")
	s.showTrials(ctx, "12 MB | 18 MB")

	s.open(forkPR, "from a fork, which this demo builds only on a committer's word")
	sha := s.github.PR(s.pr).SHA
	s.await(ctx, "the summary", func() bool { return s.summary() != "" })
	s.read++
	s.gate(ctx, report.Pending, sha)
	s.comment(ctx, committer, "@bot ok "+sha, "may build")
	s.comment(ctx, committer, "@bot merge "+sha, "will be merged")
	s.gate(ctx, report.Success, "")
	s.await(ctx, "the merge", func() bool { return s.github.PR(s.pr).Merged })
	s.say("\n== ci-bot merges #%d", s.pr)

	s.openTroubled(ctx)
	s.pr = troubledNumber
	s.say("\n== On #%d, %s comments: %s", s.pr, author, troubles)
	s.show(ctx, "**Also fails on other PRs**: #4", "ElemwiseBinaryOp::DnsCsrCsrOp", "`linkage=shared`", entryPoint, "18 MB to 31 MB", "`linkage=static`",
		childJob, "error LNK2019", "**Flaky**", flakyTest.Name, brokenTest.Name)

	s.tellBreakage(ctx)

	builds := 0
	for _, b := range s.jenkins.Builds() {
		if pr := b.Parameters[config.ParamPR]; pr == fmt.Sprint(ownNumber) || pr == fmt.Sprint(forkNumber) {
			builds++
		}
	}
	if want := 2*len(s.project.Variants) + 2; s.err == nil && builds != want {
		s.err = fmt.Errorf("there were %d builds, not %d", builds, want)
	}
	s.say("\nThe gates of #%d and #%d are green, after %d simulated builds.", ownNumber, forkNumber, builds)
}

func (s *story) open(pr github.NewPR, kind string) {
	s.pr, s.read = s.github.OpenPR(pr), 0
	s.say("\n== %s opens pull request #%d, %s", pr.Author, s.pr, kind)
}

func (s *story) summary() string {
	for _, c := range s.github.Comments(s.pr) {
		if strings.HasSuffix(c.Body, report.Marker(report.SummaryName)) {
			return c.Body
		}
	}
	return ""
}

func (s *story) say(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format+"\n", args...)
	}
}

func (s *story) quote(body string) {
	body, _, _ = strings.Cut(body, "<!--")
	for line := range strings.Lines(strings.TrimSpace(body)) {
		s.say("   %s", strings.TrimRight(line, "\n"))
	}
}

func (s *story) comment(ctx context.Context, login, body, answer string) {
	s.say("\n== %s comments: %s", login, body)
	if s.err == nil {
		s.github.Comment(s.pr, login, body)
		s.read++
	}
	s.expectComment(ctx, answer)
}

// expectComment waits for ci-bot's next comment and prints it. The comment must hold these words.
func (s *story) expectComment(ctx context.Context, words string) {
	if s.await(ctx, "a comment from ci-bot", func() bool { return len(s.github.Comments(s.pr)) > s.read }); s.err != nil {
		return
	}
	body := s.github.Comments(s.pr)[s.read].Body
	s.read++
	if s.quote(body); !strings.Contains(body, words) {
		s.err = fmt.Errorf("ci-bot's comment does not say %q", words)
	}
}

func (s *story) gate(ctx context.Context, state report.State, words string) {
	const name = config.GateStatus
	var status github.Status
	s.await(ctx, name+" to show "+string(state), func() bool {
		status = s.github.Statuses(s.github.PR(s.pr).SHA)[name]
		return status.State == string(state) && strings.Contains(status.Description, words)
	})
	s.say("   [%s] %s: %s", status.State, name, status.Description)
}

func (s *story) checkRun(ctx context.Context, variant string, state report.CheckState, annotations int) {
	var run github.CheckRun
	s.await(ctx, variant+" to show "+string(state), func() bool {
		run = s.github.CheckRuns(s.github.PR(s.pr).SHA)[s.project.Variant(variant).Status]
		return run.State == string(state) && len(run.Annotations) == annotations
	})
	s.say("   [%s] %s: %s", run.State, run.Name, run.Title)
	for _, a := range run.Annotations {
		s.say("      On the diff, at %s:%d: %s", a.Path, a.StartLine, a.Message)
	}
}

func (s *story) await(ctx context.Context, what string, happened func() bool) {
	if s.err == nil {
		s.err = await(ctx, what, happened)
	}
}

// show waits for the summary to hold all these words, and shows the part before its table of variants.
func (s *story) show(ctx context.Context, words ...string) {
	s.await(ctx, "the summary to say "+strings.Join(words, ", "), func() bool {
		summary := s.summary()
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(summary, word) })
	})
	explanation, _, _ := strings.Cut(s.summary(), "| Variant | State")
	s.quote(folds.ReplaceAllString(explanation, ""))
}

// showTrials waits for the summary to hold these words, and shows its part on trials.
func (s *story) showTrials(ctx context.Context, words string) {
	s.await(ctx, "the summary to say "+words, func() bool { return strings.Contains(s.summary(), words) })
	_, trials, _ := strings.Cut(s.summary(), "#### Trials")
	trials, _, _ = strings.Cut(trials, "<details>")
	s.say("\n== The summary sets the trial beside the real run")
	s.quote(trials)
}

var folds = regexp.MustCompile("(?m)^(<details.*|</details>|````.*)\n+")
