package demo

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ci-bot/internal/testenv"
	"ci-bot/internal/testenv/chromium"
)

type announcements chan string

func (a announcements) Write(text []byte) (int, error) {
	a <- string(text)
	return len(text), nil
}

// startDemo returns the address of a demo's first page, and a function that stops the demo.
func startDemo(t *testing.T) (root string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	said, ended := make(announcements, 1), make(chan struct{})
	go func() {
		defer close(ended)
		if err := Serve(ctx, anyPort, anyPort, said, slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	select {
	case text := <-said:
		root = regexp.MustCompile(`Open (\S+) `).FindStringSubmatch(text)[1]
	case <-ended:
		t.FailNow()
	}
	return root, stop
}

// inView is a script that says whether the last of the innermost elements with this text can be seen.
func inView(text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("main *")].filter((e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.includes(%q)))
		.some((e) => { const r = e.getClientRects()[0]; return r && e.contains(document.elementFromPoint(r.left + 2, r.top + r.height / 2)); })`, text)
}

func shows(text string) string {
	return fmt.Sprintf(`document.querySelector("main").innerText.includes(%q)`, text)
}

// doubleClick presses the mouse twice at the place of a button, even if the page moves in between.
func doubleClick(t *testing.T, tab *chromium.Tab, selector string) {
	var x, y float64
	place := tab.Text(fmt.Sprintf(`(({left, top}) => (left + 9) + " " + (top + 9))(document.querySelector(%q).getBoundingClientRect())`, selector))
	testenv.Must(fmt.Sscan(place, &x, &y))(t)
	tab.Do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func fillIn(tab *chromium.Tab, login, body string) {
	tab.Text(fmt.Sprintf(`(document.querySelector("select").value = %q, document.querySelector("textarea").value = %q)`, login, body))
}

func comment(tab *chromium.Tab, login, body string) {
	fillIn(tab, login, body)
	tab.Do(chromedp.Click("button.primary"))
}

func TestThePagesInABrowser(t *testing.T) {
	browser := chromium.Start(t)
	root, stop := startDemo(t)
	open := func(t *testing.T, path string, width int64) *chromium.Tab {
		tab := chromium.NewTab(browser, t, root)
		tab.Do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(root+path))
		return tab
	}

	t.Run("a fork's command fits a phone", func(t *testing.T) {
		tab := open(t, "fork/", 375)
		tab.Await(shows("Waiting for a committer's approval") + " && " + shows("comes from a fork"))
		tab.Screenshot("demo-fork-phone")
		tab.Want(`[document.documentElement, ...document.querySelectorAll("aside, aside li, article p")].every((e) => e.scrollWidth <= e.clientWidth)`, true)
	})

	t.Run("each pull request has a page that says its state", func(t *testing.T) {
		tab := open(t, "failures/", 1280)
		tab.WantText("main", "Draft")
		links := `[...document.querySelectorAll(".note a")].filter((a) => a.text.startsWith("#"))`
		if tab.Want(links+".length", 4); !t.Failed() {
			tab.Do(chromedp.Navigate(tab.Text(links + "[3].href")))
			tab.WantText("h1", bystanderPR.Title)
		}
	})

	t.Run("a fold stays open, and the console quiet", func(t *testing.T) {
		tab := open(t, "failures/", 1280)
		tab.Await(shows("18 MB to 31 MB") + " && " + shows("LNK2019") + " && !" + shows("⏳"))
		const fold = `[...document.querySelectorAll("details")].find((d) => d.textContent.includes("cuda.h"))`
		tab.Want(`(`+fold+`.open = true)`, true)
		comment(tab, admin, "@bot override [edge/static] it may grow")
		tab.Await(shows("overrode edge/static")) // in the summary, which holds the fold
		tab.Want(fold+".open", true)
		tab.Screenshot("demo-failures")
	})

	t.Run("a double click counts once, and what follows is in view", func(t *testing.T) {
		tab := open(t, "", 1280)
		tab.Await(shows("CI for"))
		fillIn(tab, author, "@bot help")
		doubleClick(t, tab, "button.primary")
		tab.Await(`document.querySelectorAll("article.bot").length > 1`)
		tab.Want(`document.querySelectorAll("article:not(.bot)").length`, 1)
		tab.Want(`document.querySelector("textarea").value`, "")
		tab.Want(inView("ci-bot/gate")+" && "+inView("Open"), true)

		doubleClick(t, tab, "[formaction=push]")
		tab.Await(inView("pushed"))
		// Only the gate is sure to be about the new commit. The summary may still tell of the last one's failure.
		tab.Await(fmt.Sprintf(`standing.innerText.includes(%q)`, "Not passed: "+flaky))
		tab.Want(`document.querySelector("main").innerText.split("author pushed").length - 1`, 1)
		comment(tab, author, "@bot run ci [failed]")
		tab.Await(inView("successfully triggered"))
		comment(tab, committer, "@bot merge")
		tab.Await(inView("Merged") + " && " + shows("ci-bot[bot] merged"))
		// The summary's last edit would move the page under the steps below.
		tab.Await(shows("The pull request is merged."))
		tab.Screenshot("demo-merged")
		tab.Do(chromedp.EmulateViewport(375, 800))
		tab.Text(`document.querySelector("textarea").scrollIntoView()`)
		tab.Want(inView("ci-bot/gate")+" && "+inView("Merged"), true)
		tab.Screenshot("demo-merged-phone")
		tab.ExpectErrors.Store(true)
		tab.Do(chromedp.Focus("[formaction=push]"), chromedp.KeyEvent(kb.Enter))
		tab.Await(shows("takes no more commits"))
		tab.Want(inView("takes no more commits"), true)
		tab.Screenshot("demo-refused-phone")
	})

	t.Run("errors are shown", func(t *testing.T) {
		tab := open(t, "", 1280)
		tab.ExpectErrors.Store(true)
		comment(tab, author, "  ")
		tab.Await(inView("type 1 to 65,536 characters"))
		tab.Want(`document.querySelector("textarea").value`, "  ")
		stop()
		tab.Await(inView("The demo does not answer"))
	})
}
