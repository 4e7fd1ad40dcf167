package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ci-bot/internal/ci"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
	"ci-bot/internal/testenv/chromium"
)

// browser is a tab of Chromium on a site that a proxy has put under a path.
type browser struct {
	*site
	*chromium.Tab
	t    *testing.T
	root string
	down atomic.Bool
}

func newBrowser(t *testing.T) *browser { return newSite(t).openTab(chromium.Start(t), t) }

func (s *site) openTab(shared context.Context, t *testing.T) *browser {
	b := &browser{site: s, t: t}
	server := httptest.NewServer(http.StripPrefix("/under", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
		} else {
			b.handler.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(server.Close)
	b.root = server.URL + "/under/"
	b.Tab = chromium.NewTab(shared, t, b.root)
	return b
}

// worstContrast is the lowest ratio of any text to its background.
const worstContrast = `(() => {
	const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((c) => c / 255)
		.map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => getComputedStyle(e).backgroundColor === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
	return Math.min(...[...document.body.querySelectorAll("*")].filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
		.map((e) => light(getComputedStyle(e).color) / light(behind(e))).map((r) => Math.max(r, 1 / r)));
})()`

func TestEachPageInABrowser(t *testing.T) {
	b := newBrowser(t)
	for number := 1; number <= 60; number++ {
		b.save(b.pull(number, number%3*15))
	}
	master := b.pull(99, 25)
	master.Subject, master.Audit = ci.Branch("a/b", "master", master.Facts.SHA), nil
	b.save(master)
	held := b.pull(1, 15)
	held.Holds = []ci.Act{{By: "author", Reason: hostile}}
	held.Audit = []ci.Entry{{At: time.Now(), Kind: "override", Who: "admin", Reason: hostile}}
	held.Comments = []*ci.Comment{{ID: "notice/1", CreatedAt: time.Now(), Stage: ci.Done, Notice: &ci.Notice{Kind: ci.NotMerged, Reason: hostile}}}
	b.save(held)
	testenv.OK(t, b.Store.Wake(t.Context(), store.Tally, "runs"))
	lease, _, _ := b.Store.Claim(t.Context(), store.Tally)
	for range 10 {
		testenv.Must(b.Store.TallyRuns(t.Context(), lease))(t)
	}

	pages := map[string]string{"grid": "", "pull": "projects/a/b/pulls/1", "admin": "projects/a/b/admin", "head": "projects/a/b/heads/" + master.Facts.SHA + "/master"}
	for name, path := range pages {
		for scheme, width := range map[string]int64{"light": 1440, "dark": 375} {
			testenv.Must(chromedp.Call(b.Context, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))(t)
			b.Do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(b.root+path))
			b.Want(`document.body.innerText.includes("<script>")`, true)
			b.Want(`window.hacked ?? document.querySelector("main script, main img, [href^=javascript]")`, "null")
			b.Want(`document.documentElement.scrollWidth <= innerWidth`, true)
			b.Want(`getComputedStyle(document.body).color.match(/\d+/)[0] > 128`, scheme == "dark")
			b.Want(`Math.min(4.5, `+worstContrast+`)`, 4.5)
			b.Want(`[...document.querySelectorAll(".sign, .chip")].every((e) => e.textContent.trim())`, true)
			b.Want(`[...document.querySelectorAll(".row")].every((r) => r.querySelector(".chip").offsetWidth <= parseInt(getComputedStyle(r).gridTemplateColumns))`, true)
			b.Screenshot(name + "-" + scheme)
		}
	}

	// All 40 variants fit a laptop, and their names stay in sight.
	b.Do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(b.root))
	b.Want(`(grid.scrollTop = 1500, grid.scrollWidth <= grid.clientWidth && grid.querySelector("th").getBoundingClientRect().top - grid.offsetTop < 2)`, true)
	// The policy stops a script that did get in.
	b.ExpectErrors.Store(true)
	b.Want(`(document.body.append(Object.assign(document.createElement("script"), {text: "window.hacked = 1"})), window.hacked)`, "undefined")
}

func TestByKeyboardWhileThePageKeepsItselfFresh(t *testing.T) {
	b := newBrowser(t)
	b.save(b.pull(1, 0))
	b.save(b.pull(2, 40))
	b.Do(chromedp.Navigate(b.root), chromedp.KeyEvent(kb.Tab+kb.Enter+kb.Tab+"#2"+kb.Enter))
	b.Await(`location.search.includes("q=%232") && document.readyState === "complete"`)
	b.Want(`grid.querySelectorAll("tbody:not(.branches) tr").length`, 1)

	b.Do(chromedp.Focus("#grid"), chromedp.KeyEvent(kb.Tab))
	b.Want(`document.activeElement.pathname`, "/under/projects/a/b/pulls/2")
	b.save(b.pull(2, 0))
	b.Await(`grid.innerText.includes("Can merge")`)
	b.Do(chromedp.KeyEvent(kb.Enter))
	b.Await(`document.querySelector("details")?.open && document.readyState === "complete"`)

	b.Do(chromedp.Focus("summary"), chromedp.KeyEvent(kb.Enter))
	b.save(b.pull(2, 40))
	b.renew(`document.querySelector(".tally .failed")`)
	b.Want(`document.activeElement.parentElement.open`, false)

	b.Want(`getSelection().selectAllChildren(document.querySelector("h1"))`, "undefined")
	b.save(b.pull(2, 0))
	b.renew(`stale.innerText.includes("out of date")`)
	b.ExpectErrors.Store(true)
	b.down.Store(true)
	b.renew(`stale.innerText.includes("cannot be renewed")`)
}
