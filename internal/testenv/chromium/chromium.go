// Package chromium drives a headless Chromium for tests. It is apart from testenv, so that other tests do not
// have to compile the driver.
package chromium

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"ci-bot/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

// patience turns a wait that would never end into a failure.
const patience = time.Minute

// Start starts a browser, which ends with the test. Its subtests can share it, each with a tab of its own.
func Start(t *testing.T) context.Context {
	path := testenv.Service(t, "CIBOT_TEST_CHROMIUM", "the path of Chromium")
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path),
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	testenv.OK(t, chromedp.Do(ctx))
	return ctx
}

// Tab is one tab of a browser.
type Tab struct {
	Context context.Context
	// ExpectErrors is set while a test causes errors in the console on purpose.
	ExpectErrors atomic.Bool

	t *testing.T
}

// NewTab opens a tab. The test fails if a script throws, if the console shows an error, or if a page asks
// for anything that is not below root.
func NewTab(browser context.Context, t *testing.T, root string) *Tab {
	ctx, cancel := context.WithTimeout(browser, 5*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	tab := &Tab{Context: ctx, t: t}
	testenv.OK(t, chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, root) && !strings.HasPrefix(e.Request.URL, "data:") {
				t.Errorf("a page asks for %s", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			t.Errorf("a script fails: %v", e.ExceptionDetails)
		case *log.EventEntryAdded: // where the policy's violations go
			if e.Entry.Level == "error" && !tab.ExpectErrors.Load() {
				t.Errorf("the browser complains: %s", e.Entry.Text)
			}
		}
	}))
	return tab
}

// Do carries out actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	testenv.OK(tab.t, chromedp.Do(tab.Context, actions...))
}

// Text returns the value of a JavaScript expression.
func (tab *Tab) Text(expression string) string {
	tab.t.Helper()
	return testenv.Must(chromedp.Run(tab.Context, chromedp.Evaluate[string]("String("+expression+")")))(tab.t)
}

// Want checks the value of a JavaScript expression.
func (tab *Tab) Want(expression string, want any) {
	tab.t.Helper()
	if got := tab.Text(expression); got != fmt.Sprint(want) {
		tab.t.Errorf("%s is %q, not %v", expression, got, want)
	}
}

// WantText checks that the first element that a selector matches shows all these parts.
func (tab *Tab) WantText(selector string, parts ...string) {
	tab.t.Helper()
	shown := tab.Text(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(shown), " "), part) {
			tab.t.Errorf("%s does not show %q, but %.500q", selector, part, shown)
		}
	}
}

// Await waits for a JavaScript expression to be true.
func (tab *Tab) Await(condition string) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.Context, patience)
	defer cancel()
	for ticks := time.Tick(50 * time.Millisecond); ; <-ticks {
		// An error is a page that is being replaced.
		if holds, _ := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); holds {
			return
		} else if ctx.Err() != nil {
			tab.t.Fatalf("gave up waiting for %s", condition)
		}
	}
}

// Screenshot saves a picture of the tab under this name, if the tests run with -screenshots.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	if *screenshots != "" {
		picture := testenv.Must(chromedp.Run(tab.Context, chromedp.CaptureScreenshot()))(tab.t)
		testenv.OK(tab.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}
