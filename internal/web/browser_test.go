package web

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ci-bot/internal/ci"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this folder")

// browser is Chromium on a site that a proxy has put under a path.
type browser struct {
	*site
	ctx  context.Context
	root string
	down atomic.Bool
}

func newBrowser(t *testing.T) *browser {
	chromium := testenv.Service(t, "CIBOT_TEST_CHROMIUM", "the path of Chromium")
	b := &browser{site: newSite(t)}
	server := httptest.NewServer(http.StripPrefix("/under", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
		} else {
			b.handler.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(server.Close)
	b.root = server.URL + "/under/"

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute) // turns a wait that would never end into a failure
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(cancel)
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	testenv.OK(t, chromedp.Listen(b.ctx, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, b.root) && !strings.HasPrefix(e.Request.URL, "data:") {
				t.Errorf("a page asks for %s", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			t.Errorf("a script fails: %v", e.ExceptionDetails)
		case *log.EventEntryAdded: // where the policy's violations go
			if e.Entry.Level == "error" && !b.down.Load() {
				t.Errorf("the browser complains: %s", e.Entry.Text)
			}
		}
	}))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testenv.OK(b.t, chromedp.Do(b.ctx, actions...))
}

func (b *browser) want(expression string, want any) {
	b.t.Helper()
	if got := testenv.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")))(b.t); got != fmt.Sprint(want) {
		b.t.Errorf("%s is %q, not %v", expression, got, want)
	}
}

func (b *browser) await(condition string) {
	b.t.Helper()
	for ticks, holds := time.Tick(50*time.Millisecond), false; !holds; <-ticks {
		// An error is a page that is being replaced.
		if holds, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); b.ctx.Err() != nil {
			b.t.Fatalf("gave up waiting for %s", condition)
		}
	}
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
			testenv.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))(t)
			b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(b.root+path))
			b.want(`document.body.innerText.includes("<script>")`, true)
			b.want(`window.hacked ?? document.querySelector("main script, main img, [href^=javascript]")`, "null")
			b.want(`document.documentElement.scrollWidth <= innerWidth`, true)
			b.want(`getComputedStyle(document.body).color.match(/\d+/)[0] > 128`, scheme == "dark")
			b.want(`Math.min(4.5, `+worstContrast+`)`, 4.5)
			b.want(`[...document.querySelectorAll(".sign, .chip")].every((e) => e.textContent.trim())`, true)
			b.want(`[...document.querySelectorAll(".row")].every((r) => r.querySelector(".chip").offsetWidth <= parseInt(getComputedStyle(r).gridTemplateColumns))`, true)
			if *screenshots != "" {
				picture := testenv.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))(t)
				testenv.OK(t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
			}
		}
	}

	// All 40 variants fit a laptop, and their names stay in sight.
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(b.root))
	b.want(`(grid.scrollTop = 1500, grid.scrollWidth <= grid.clientWidth && grid.querySelector("th").getBoundingClientRect().top - grid.offsetTop < 2)`, true)
	// The policy stops a script that did get in.
	b.down.Store(true)
	b.want(`(document.body.append(Object.assign(document.createElement("script"), {text: "window.hacked = 1"})), window.hacked)`, "undefined")
}

func TestByKeyboardWhileThePageKeepsItselfFresh(t *testing.T) {
	b := newBrowser(t)
	b.save(b.pull(1, 0))
	b.save(b.pull(2, 40))
	b.do(chromedp.Navigate(b.root), chromedp.KeyEvent(kb.Tab+kb.Enter+kb.Tab+"#2"+kb.Enter))
	b.await(`location.search.includes("q=%232") && document.readyState === "complete"`)
	b.want(`grid.querySelectorAll("tbody:not(.branches) tr").length`, 1)

	b.do(chromedp.Focus("#grid"), chromedp.KeyEvent(kb.Tab))
	b.want(`document.activeElement.pathname`, "/under/projects/a/b/pulls/2")
	b.save(b.pull(2, 0))
	b.await(`grid.innerText.includes("Can merge")`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`document.querySelector("details")?.open && document.readyState === "complete"`)

	b.do(chromedp.Focus("summary"), chromedp.KeyEvent(kb.Enter))
	b.save(b.pull(2, 40))
	b.await(`document.querySelector(".tally .failed")`)
	b.want(`document.activeElement.parentElement.open`, false)

	b.want(`getSelection().selectAllChildren(document.querySelector("h1"))`, "undefined")
	b.save(b.pull(2, 0))
	b.await(`stale.innerText.includes("out of date")`)
	b.down.Store(true)
	b.await(`stale.innerText.includes("cannot be renewed")`)
}
