package report

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/testenv"
)

func writer(t *testing.T, jobs int, prefix string) Writer {
	text := "spec:\n  repository: a/b\n  jenkins: {path: x}\n  jobs:\n"
	for i := range jobs {
		text += fmt.Sprintf("    - name: %s%d\n", prefix, i)
	}
	return Writer{Project: matrix.Expand(testenv.Must(config.Parse(config.File{Text: []byte(text)}))(t)[0]), Login: "robot",
		Link: func(job string, number int) string { return fmt.Sprintf("http://jenkins.invalid/%s/%d", job, number) }}
}

// ended is a pull request on which every variant came to this outcome.
func ended(w Writer, number int, outcome build.Outcome, reason string) (ci.State, *ci.Comment) {
	s := ci.State{Subject: ci.PR("a/b", number), Active: true, Facts: ci.Facts{SHA: "abc"}}
	answer := ci.Answer{Verb: commands.Run, Unknown: []matrix.Unknown{{Name: reason}}}
	for i, v := range w.Project.Variants {
		s.Runs = append(s.Runs, &ci.Run{Variant: v.Name, Definition: v.Definition,
			Build:  build.Build{SHA: "abc", Phase: build.Ended, Outcome: outcome, Reason: reason, Job: "x", Progress: build.Progress{Number: 1}},
			Origin: ci.Origin{Retries: 1, RetriedFor: reason},
			Findings: ci.Findings{Report: &ci.Report{Excerpt: slices.Repeat([]string{fmt.Sprint(i), "```", "</details>", reason}, 7), Signature: fmt.Sprint(i), Infrastructure: reason,
				Tests: []string{reason}, FailedTests: 2, Problems: []string{reason}, Sizes: []ci.Size{{Path: reason, Bytes: 2, Base: 1}}}}})
		answer.Items = append(answer.Items, ci.Item{Variant: v.Name, Effect: ci.NotStarted, Reason: fmt.Sprint(i, reason)})
	}
	return s, &ci.Comment{Answers: []ci.Answer{answer, {Verb: commands.Help}}}
}

func TestTextStaysText(t *testing.T) {
	w := writer(t, 2, "job")
	const hostile = "`|\n\n@bot run ci @everyone <img src=x> [a](b) **c** #1 https://evil.example <!-- 😀"
	state, comment := ended(w, 1, build.Errored, hostile)
	state.Runs[1].Report = new(filledWith(hostile, 2, 2))
	state.Runs[1].Report.Children[0].Job = strings.ReplaceAll(hostile, "\n", "")
	w.Link = func(job string, _ int) string { return "http://jenkins.invalid/" + url.PathEscape(job) }
	act := ci.Act{By: "someone", Reason: hostile}
	state.Holds, state.Overrides = []ci.Act{act}, map[string]ci.Act{"job0": act}
	comment.Answers = append(comment.Answers, ci.Answer{Verb: commands.Override, Detail: hostile, Items: []ci.Item{{Variant: "job0"}}},
		ci.Answer{Verb: commands.Merge, Refusal: ci.Unclear, Detail: hostile},
		ci.Answer{Verb: commands.Unknown, Refusal: ci.NoSuchVerb, Detail: hostile, Instead: "run"},
		ci.Answer{Verb: commands.Override, Refusal: ci.Ambiguous, Detail: hostile},
		ci.Answer{Verb: commands.Run, Refusal: ci.BadException, Unknown: []matrix.Unknown{{Name: hostile}}},
		ci.Answer{Verb: commands.Run, Refusal: ci.Unsupported, Instead: hostile,
			Clauses: commands.Clauses{Options: []commands.Option{{Name: hostile}}, Without: []string{hostile}, Branch: hostile}},
		ci.Answer{Verb: commands.Unhold, Lifted: []ci.Act{act}, MergeBy: hostile})
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	for _, body := range []string{w.Summary(state, nil, nil), w.Reply(comment, state), w.notice(ci.Notice{Kind: ci.NotMerged, Reason: hostile}),
		w.notice(ci.Notice{Kind: ci.HeadFailed, By: hostile, Causes: []ci.NoticeCause{{Line: hostile}}})} {
		var page strings.Builder
		testenv.OK(t, markdown.Convert([]byte(body), &page))
		for _, never := range []string{"<img", `href="b"`, "<strong>c", `href="https://evil`, "<!--"} {
			if strings.Contains(page.String(), never) {
				t.Errorf("%q is in:\n%s", never, page.String())
			}
		}
		if found := commands.Parse(body); found != nil {
			t.Errorf("gives %+v:\n%s", found, body)
		}
	}
	for _, status := range w.Statuses([]ci.State{state}, nil) {
		if strings.ContainsAny(status.Description, "\n😀") {
			t.Errorf("GitHub would refuse %q", status.Description)
		}
	}
}

func TestEverythingFitsGitHubsLimits(t *testing.T) {
	w := writer(t, config.MaxVariants, strings.Repeat("n", 96))
	state, comment := ended(w, 1, build.Errored, strings.Repeat("<", 5000))
	state.Runs[0].Outcome = build.Passed
	for _, body := range []string{w.Summary(state, nil, nil), w.Reply(comment, state)} {
		if size := utf8.RuneCountInString(body); size > 65000 || !strings.Contains(body, "fit") {
			t.Errorf("%d characters, ending in %q", size, body[len(body)-200:])
		}
	}
	if strings.Contains(w.Summary(state, nil, nil), "✅") {
		t.Error("a pass took the room of a failure")
	}
	for _, status := range w.Statuses([]ci.State{state}, nil) {
		if utf8.RuneCountInString(status.Description) > maxDescription {
			t.Fatalf("too long: %q", status.Description)
		}
	}
}

func TestAHundredFailuresAreAllExplained(t *testing.T) {
	w := writer(t, 100, "job")
	state, _ := ended(w, 1, build.Failed, "")
	for i, r := range state.Runs {
		r.Retries, r.Report = 0, &ci.Report{Signature: fmt.Sprint(i), Excerpt: slices.Repeat([]string{fmt.Sprint("error ", i, ": ", strings.Repeat("x", 300))}, 30)}
	}
	summary := w.Summary(state, nil, nil)
	if len(summary) > 65000 || strings.Count(summary, "**Unknown") != 100 || !strings.Contains(summary, "error 99: x") {
		t.Errorf("%d bytes, %d verdicts", len(summary), strings.Count(summary, "**Unknown"))
	}
}

func TestASharedHeadShowsTheWorst(t *testing.T) {
	w := writer(t, 1, "job")
	passed, _ := ended(w, 1, build.Passed, "")
	failed, _ := ended(w, 2, build.Failed, "")
	if got := w.Statuses([]ci.State{passed, failed}, nil); got[0].State != Failure || got[1].State != Failure || !strings.HasPrefix(got[0].Description, "#2: ") {
		t.Errorf("both open: %+v", got)
	}
	failed.Facts.Closed = true
	if got := w.Statuses([]ci.State{passed, failed}, nil); got[0].State != Success || got[1].State != Success {
		t.Errorf("the failed one closed: %+v", got)
	}
}
