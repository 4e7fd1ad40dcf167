package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
	"ci-bot/internal/testenv/chromium"
)

// The pull requests of saveHistory that are special. Those below them have passed, and are open.
const (
	pushedPull = iota + 4
	redefinedPull
	overriddenPull
	cancelledPull
	waitingPull
	mergedPull
)

// saveHistory stores the pull requests above, and returns the heads of master, the oldest first. On master the
// artifact of the first variant grows, and that of the second shrinks. The third variant is the flakiest.
func (s *site) saveHistory() (heads []string) {
	for number := 1; number <= mergedPull; number++ {
		state := s.pull(number, 0)
		state.Facts.Title = fmt.Sprint("Change ", number)
		switch first := state.Runs[0]; number {
		case 1:
			state.Runs[2].Outcome, state.Runs[2].Superseded = build.Failed, true
			state.Runs = append(state.Runs, s.pull(1, 0).Runs[2])
			state.Runs[40].ID, state.Runs[40].Serial = "rerun", 40
		case pushedPull:
			first.Outcome, state.Facts.SHA = build.Failed, strings.Repeat("e", 40)
		case redefinedPull:
			first.Definition = "with-other-flags"
			state.Runs[1].EndedAt = time.Now().Add(-25 * time.Hour)
		case overriddenPull:
			first.Outcome, state.Overrides = build.Failed, map[string]ci.Act{first.Variant: {By: "admin", Reason: "it may grow"}}
			s.measure(state, first, 90e6)
		case cancelledPull:
			first.Outcome, first.Reason = build.Cancelled, "Cancelled by author"
		case waitingPull:
			state.Runs = state.Runs[13:]
		case mergedPull:
			state.Facts.Title, state.Facts.Base, state.Facts.Closed, state.Facts.Merged = "Vectorise pooling", "v1.0", true, true
		}
		s.save(state)
	}
	for i, megabytes := range []int64{5, 20, 21, 22} {
		state, at := s.pull(100+i, 0), time.Now().Add(-[]time.Duration{40 * 24, 10 * 24, 5 * 24, 0}[i]*time.Hour)
		state.Facts.SHA, state.Runs = fmt.Sprintf("abcd%d%035x", i, i), state.Runs[:2]
		state.Subject, heads = ci.Branch("a/b", "master", state.Facts.SHA), append(heads, state.Facts.SHA)
		for j, r := range state.Runs {
			r.SHA, r.AskedAt, r.EndedAt = state.Facts.SHA, at, at
			s.measure(state, r, []int64{megabytes, 30 - megabytes}[j]*1e6)
		}
		s.save(state)
	}
	s.tally()
	return heads
}

func (s *site) measure(state ci.State, r *ci.Run, bytes int64) {
	r.Report = &ci.Report{Run: r.ID, Sizes: []ci.Size{{Path: "lib.so", Bytes: bytes}}}
	testenv.OK(s.t, s.Store.SaveReport(s.t.Context(), state.Subject, *r.Report))
}

// follow does something that loads another page, and waits for that page.
func (b *browser) follow(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	before := b.Text("location.href")
	b.Do(actions...)
	b.Await(fmt.Sprintf(`location.href !== %q && document.readyState === "complete"`, before))
}

// renew has the page renew itself now, as when its tab comes to the front, and waits for a condition.
func (b *browser) renew(condition string) {
	b.t.Helper()
	b.Text(`document.dispatchEvent(new Event("visibilitychange"))`)
	b.Await(condition)
}

func (b *browser) visit(path string) { b.Do(chromedp.Navigate(b.root + path)) }

const (
	listedPulls = `[...grid.querySelectorAll("tbody:not(.branches) .title .quiet")].map((e) => e.textContent)`
	highlighted = `#runs :is(:target, .target)`
	fitsWindow  = `document.documentElement.scrollWidth <= innerWidth`
)

func TestUsingTheDashboard(t *testing.T) {
	shared := chromium.Start(t)
	testenv.Databases(t, func(t *testing.T, database string) {
		s := newSiteOn(t, database)
		heads := s.saveHistory()
		first, second, third := s.project.Variants[0].Name, s.project.Variants[1].Name, s.project.Variants[2].Name
		pull := func(number int) string { return fmt.Sprint("projects/a/b/pulls/", number) }
		run := func(name string, test func(b *browser)) {
			t.Run(name, func(t *testing.T) {
				b := s.openTab(shared, t)
				b.Do(chromedp.EmulateViewport(1280, 800))
				test(b)
			})
		}

		run("sizes are the base branch's, in words", func(b *browser) {
			b.visit("projects/a/b/admin")
			b.Screenshot("sizes")
			b.Do(chromedp.EmulateViewport(375, 800))
			b.WantText("#variants", "on master", "20 MB → 22 MB ▲ +2 MB (+10.0%)", "10 MB → 8 MB ▼ -2 MB (-20.0%)")
			b.Want(fitsWindow, true)
			b.Text(`variants.scrollIntoView()`)
			b.Screenshot("sizes-phone")
			b.visit("projects/a/b/admin?days=90")
			b.WantText("#variants", "5 MB → 22 MB")
		})

		run("variants sort by flake rate, on a phone too", func(b *browser) {
			b.Do(chromedp.EmulateViewport(375, 800))
			b.visit("projects/a/b/admin?days=7")
			if b.WantText("#variants", "Sort by"); b.t.Failed() {
				return
			}
			b.follow(chromedp.Focus(`[href*="sort=flakeRate"]`), chromedp.KeyEvent(kb.Enter))
			b.WantText(".usage tbody tr", third)
			b.WantText("#variants h2", "7 days")
			b.follow(chromedp.Click(`[href*="days=30"]`))
			b.WantText(".usage tbody tr", third)
		})

		run("a filter that matches no open pull request shows", func(b *browser) {
			b.visit("?base=v1.0")
			b.Want(`document.forms[0].base.value`, "v1.0")
			b.WantText("#tabs a", "All open 0 of 8")
			b.Screenshot("bookmark")
			b.visit("?failing=gone")
			b.Want(`document.forms[0]?.failing.value`, "gone")
			b.WantText("form", "The project has no variant gone")
		})

		run("a cell that has not run leads to the head", func(b *browser) {
			b.visit("")
			b.follow(chromedp.Click(fmt.Sprintf(`[href$="pulls/%d#run-%s"]`, pushedPull, first)))
			b.WantText("#runs", "The head eeeeeee has no runs")
			b.WantText(highlighted, first, "Not run")
			b.Want(`document.querySelector("details[open]")`, "null")
			b.Screenshot("no-runs")
			b.visit(pull(waitingPull) + "#run-" + second)
			b.WantText(highlighted, second, "Not run")

			started := s.pull(waitingPull, 0)
			started.Facts.Title, started.Runs = "Change 8", append(started.Runs[13:], started.Runs[1])
			started.Runs[27].Superseded = true
			s.save(started)
			b.renew(`runs.innerText.includes("28 runs")`)
			b.WantText(highlighted, second)
		})

		run("a result that no longer counts says so", func(b *browser) {
			b.visit(pull(redefinedPull) + "#run-" + first)
			b.WantText(highlighted, "No longer counts", "config has changed")
			b.WantText(fmt.Sprintf(`[id="run-%s"]`, second), "No longer counts", "over 24h")
			b.WantText(".tally", "✓ 38")
			b.Screenshot("no-longer-counts")
			b.visit(pull(overriddenPull) + "#run-" + first)
			b.WantText(highlighted, "»", "Overridden by admin")
			b.Want(`document.querySelector("#runs .sign.failed")`, "null")
		})

		run("cancelled variants and merged pull requests are found", func(b *browser) {
			for query, number := range map[string]int{"failing=" + first: cancelledPull, "q=POOLING": mergedPull, "q=%239&base=v1.0": mergedPull} {
				b.visit("?" + query)
				b.Want(listedPulls, fmt.Sprint("#", number))
			}
			b.visit("?q=pooling&base=master")
			b.Want(listedPulls, "")
			b.visit("?q=author")
			b.WantText("#grid tbody:last-child tr:last-child", "Merged", "Vectorise pooling")
			b.Screenshot("search")
		})

		run("a column that does not exist is pointed out by its field", func(b *browser) {
			b.visit("")
			b.follow(chromedp.SendKeys("[name=variants]", "gpu"+kb.Enter))
			b.Want(`document.querySelector("[name=variants][aria-invalid]")?.value`, "gpu")
			b.WantText("form", "No job or variant matches gpu. Try *gpu*.")
			b.Screenshot("columns")
			b.Do(chromedp.EmulateViewport(375, 800))
			b.Want(fitsWindow, true)
			b.Screenshot("columns-phone")
		})

		run("the gate names all that it waits for", func(b *browser) {
			b.visit(pull(waitingPull))
			for _, v := range s.project.Variants[:13] {
				b.WantText("#gate", v.Name)
			}
			b.Do(chromedp.EmulateViewport(375, 800))
			b.Want(fitsWindow, true)
			b.Screenshot("waiting-phone")
		})

		run("a page past the end is the last page", func(b *browser) {
			b.visit(pull(1) + "?page=9")
			b.WantText("#runs", "41 runs")
			b.visit("?page=9&perPage=5")
			b.WantText("#foot", "6–8 of 8")
			b.visit("projects/a/b/admin?flakePage=9&page=9")
			b.WantText("#variants", first)
		})

		run("addresses work as people type them", func(b *browser) {
			for path, want := range map[string]string{
				"projects/a/b/?q=pooling": "Vectorise", "projects/a/b/admin/": "Machine hours", pull(2) + "/": "Change 2",
				"projects/a/b/heads/ABCD1/master": "master at " + heads[1][:7], "projects/a/b/heads/" + heads[2][:7] + "/master/": "master at " + heads[2][:7],
			} {
				b.visit(path)
				b.WantText("body", want)
			}
			if to := s.get("/api/v1/projects/?page=1").Header().Get("Location"); to != "../projects?page=1" {
				b.t.Errorf("the API redirects to %q", to)
			}
			for path, want := range map[string]int{"abcd/master": http.StatusBadRequest, "abcd1/other": http.StatusNotFound, "abc/master": http.StatusNotFound} {
				if answer := s.get("/projects/a/b/heads/" + path); answer.Code != want {
					b.t.Errorf("%s: got %d, want %d", path, answer.Code, want)
				}
			}
		})

		run("Back shows the form of the page that it returns to", func(b *browser) {
			b.visit("?q=change")
			b.Text(`document.forms[0].base.value = "master"`)
			b.follow(chromedp.SendKeys("[name=q]", "x"+kb.Enter))
			b.Text(`history.back()`)
			b.Await(`location.search === "?q=change" && document.readyState === "complete"`)
			b.Await(`[...new FormData(document.forms[0]).values()].join("") === "change"`)
		})

		run("the grid stays fresh when a second project is added", func(b *browser) {
			b.visit("?q=change")
			s.configure("a/b", "c/d")
			s.save(ci.State{Subject: ci.PR("a/b", 77), Facts: ci.Facts{SHA: "f", Base: "master", Title: "A later change"}})
			b.renew(`grid.innerText.includes("A later change")`)
			b.Want(`location.pathname + location.search`, "/under/projects/a/b?q=change")
		})
	})
}
