package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

const firstPull = ofProject + "/pulls/1"

func TestSigningInInABrowser(t *testing.T) {
	visit(t, manual+oneJob, func(t *testing.T, v *visitor) {
		v.open(github.NewPR{Title: "Unannounced"}).awaitSummary()
		equal(t, "a public pull request", v.goTo(firstPull), http.StatusOK)
		equal(t, "the admin's page", v.goTo(ofProject+"/admin"), http.StatusUnauthorized)
		equal(t, "the metrics beside the dashboard", v.statusWith("", "/metrics"), http.StatusNotFound)
		_, metrics := get(t, "http://"+v.bot.Load().awaitLog(t, `metricsListen=(\S+)\n`)+"/metrics")
		contains(t, metrics, "ci_bot_commands_total")

		v.github.SetPrivate(true)
		v.awaitStatusOf(firstPull+"?page=1", http.StatusNotFound)
		equal(t, "after signing in", v.signIn("committer"), http.StatusOK)
		equal(t, "the page that it leads back to", v.Text("location.href"), v.root+firstPull+"?page=1")
		v.WantText("body", "Unannounced", "committer", "Sign out")
		equal(t, "what scripts see of the session", v.Text("document.cookie"), "")
		used, session := v.callback.Load(), v.session()
		for range 2 { // once for each replica
			equal(t, "the config", v.statusWith(session, "/api/v1"+ofProject+"/config"), http.StatusOK)
		}
		_, cookie, _ := strings.Cut(session, "=")
		testenv.Execute(t, v.database, "DELETE FROM sessions WHERE hash LIKE '%"+cookie+"%'")
		equal(t, "with no row that holds the cookie itself", v.statusWith(session, firstPull), http.StatusOK)

		// A right is revoked.
		v.github.SetPermission("committer", "read")
		v.awaitStatusOf(ofProject+"/admin", http.StatusForbidden)
		equal(t, "a reader", v.goTo(firstPull), http.StatusOK)
		v.github.SetPermission("committer", "none")
		v.awaitStatusOf(firstPull, http.StatusNotFound)
		v.github.SetPermission("committer", "write")
		v.awaitStatusOf(firstPull, http.StatusOK)

		// Signing out ends the session itself, and not only the browser's cookie.
		v.signOut()
		v.WantText("body", "Sign in with GitHub")
		for range 2 {
			equal(t, "the cookie of a session that was ended", v.statusWith(session, "/api/v1"+ofProject+"/config"), http.StatusNotFound)
		}

		// A wrong state, a reused code, and a change of mind.
		equal(t, "the callback a second time", v.goTo(used.RequestURI()), http.StatusBadRequest)
		v.click("a#account")
		state := testenv.Must(url.Parse(v.Text("location.href")))(t).Query().Get("state")
		equal(t, "another flow's state", v.goTo(used.RequestURI()), http.StatusBadRequest)
		v.WantText("body", "was not begun in this browser", "Sign in with GitHub")
		equal(t, "a code that was used", v.goTo("/auth/callback?state="+state+"&code="+used.Query().Get("code")), http.StatusBadRequest)
		v.WantText("body", "GitHub refused the code", "Sign in with GitHub")
		v.click("a#account")
		equal(t, "cancelling", v.click("button[name=cancel]"), http.StatusForbidden)

		// An old session.
		v.signIn("committer")
		v.awaitStatusOf(firstPull, http.StatusOK)
		testenv.Execute(t, v.database, "UPDATE sessions SET expires_at = expires_at - 12 * 3600 * 1000")
		equal(t, "after twelve hours", v.goTo(firstPull), http.StatusNotFound)
		v.WantText("body", "Sign in with GitHub")
	})
}

func TestButtonsInABrowser(t *testing.T) {
	visit(t, manual+twoJobs, func(t *testing.T, v *visitor) {
		testenv.Must(chromedp.Call(v.Context, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))(t)
		const buttons = "document.querySelectorAll('#buttons button').length"
		pr := v.openPR() // from a fork
		pr.awaitSummary()
		v.goTo(firstPull)
		v.signIn("stranger")
		equal(t, "a stranger's buttons", v.Text(buttons), "0")
		v.signOut()
		v.goTo(firstPull)
		v.signIn("author")

		// A double click: the form is sent once before the click that the browser follows.
		v.Do(chromedp.EmulateViewport(375, 800), chromedp.SetValue("#list", "unit"))
		equal(t, "the page fits a phone", v.Text("document.documentElement.scrollWidth <= innerWidth"), "true")
		form := v.Text("new URLSearchParams(new FormData(document.querySelector('#rerun').form, document.querySelector('#rerun')))")
		click := testenv.Must(http.NewRequest(http.MethodPost, v.root+firstPull+"/press", strings.NewReader(form)))(t)
		click.Header = http.Header{"Cookie": {v.session()}, "Content-Type": {"application/x-www-form-urlencoded"}}
		fetch(t, click)
		contains(t, pr.awaitReply("press/1"), "`author` pressed the dashboard's button", "triggered : [unit]")
		v.click("#rerun")
		v.awaitText("#outcome", "successfully triggered : [unit]")
		v.Screenshot("buttons-phone")

		// Another site has the whole form. It is on the same host, so the browser even sends the cookie.
		var fields strings.Builder
		for name, values := range testenv.Must(url.ParseQuery(strings.Replace(form, "verb=run", "verb=cancel", 1)))(t) {
			fmt.Fprintf(&fields, `<input name=%q value=%q>`, name, values[0])
		}
		v.follow(chromedp.Navigate(v.host(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action=%q>%s<button>Go</button></form>`, v.root+firstPull+"/press", &fields)
		}))))
		equal(t, "a press from another site", v.click("button"), http.StatusForbidden)

		v.goTo(firstPull)
		v.click("#cancel")
		v.awaitText("#outcome", "Cancelled : [unit]")
		v.awaitAborted(0)
		v.github.Push(pr.number)
		pr.awaitStatus(gate, "pending", "")
		v.click("#rerun")
		v.awaitText("#outcome", "the page showed an older head")
		v.awaitBuilds(1)
		equal(t, "presses on record", strings.Count(v.audit(repository+"#1"), "author of the pull request"), 2)

		v.signOut()
		v.goTo(ofProject + "/admin")
		v.signIn("committer")
		equal(t, "a committer's buttons on the admin's page", v.Text(buttons), "0")

		// A right is revoked while the page is open.
		v.Do(chromedp.EmulateViewport(1280, 800))
		v.goTo(firstPull)
		v.Screenshot("buttons")
		v.github.SetPermission("committer", "read")
		v.click("#rerun")
		v.awaitText("#outcome", "may not use")

		v.signOut()
		v.goTo(ofProject + "/admin")
		v.signIn("admin")
		v.Do(chromedp.SetValue("#reason", markup))
		v.click("#pause")
		v.awaitText("#outcome", "Paused for the whole repository : [all]")
		contains(t, pr.say("author", "@bot run ci [unit]"), "To start once builds are resumed")
		v.goTo(ofProject + "/admin")
		v.WantText("body", "All builds are paused", markup)
		v.Screenshot("buttons-admin")
		v.click("#resume")
		v.awaitText("#outcome", "Resumed : [all]")
		v.awaitBuilds(2)
		v.click("#recover")
		v.awaitText("#outcome", "Nothing to recover")

		// With scripts, the page renews what its buttons are for.
		testenv.Must(chromedp.Call(v.Context, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{}))(t)
		v.goTo(firstPull)
		v.github.Push(pr.number)
		pr.say("author", "@bot run ci [unit]")
		v.awaitBuilds(3)
		v.finish("", "FAILURE")
		pr.awaitStatus("unit", "failure", "")
		v.awaitText("#head", pr.sha()[:7])
		v.click("#rerun-failed")
		equal(t, "the rerun's commit", v.awaitBuilds(4)[3].Parameters["HEAD_SHA"], pr.sha())
	})
}

func TestHalfASetUpOfSignInIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	_, errs, _ := invocation{env: w.environment()}.run(t, append(w.arguments(), "--github-client-id", "client")...)
	contains(t, errs, "CI_BOT_GITHUB_CLIENT_SECRET (or", "--public-url (or CI_BOT_PUBLIC_URL) is required")
	launch(t, append(w.environment(), "CI_BOT_GITHUB_CLIENT_SECRET="+clientSecret), w.arguments()...).awaitLog(t, "the dashboard would have no login")
}
