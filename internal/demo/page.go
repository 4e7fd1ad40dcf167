package demo

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"ci-bot/internal/app"
	"ci-bot/internal/config"
	"ci-bot/internal/standin/github"
)

//go:embed page
var files embed.FS

var (
	templates = template.Must(template.ParseFS(files, "page/*.html"))
	others    = []string{committer, admin, stranger}
	// A column is aligned by an attribute, since the page's policy forbids inline styles.
	tables = extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	// ci-bot's own comments fold their parts with HTML; nobody else's may hold any.
	trusted   = goldmark.New(goldmark.WithExtensions(tables), goldmark.WithRendererOptions(html.WithUnsafe()))
	untrusted = goldmark.New(goldmark.WithExtensions(tables), goldmark.WithRendererOptions(html.WithHardWraps()))
)

// Serve shows four pull requests to play with at one address, and the dashboard at another, until ctx is done.
func Serve(ctx context.Context, address, dashboardAddress string, out io.Writer, log *slog.Logger) error {
	own, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer own.Close()
	dashboard, err := net.Listen("tcp", dashboardAddress)
	if err != nil {
		return err
	}
	defer dashboard.Close()
	settings := app.Settings{Log: log, Web: dashboard, PublicURL: urlOf(dashboard), Demo: urlOf(own) + "/"}
	return play(ctx, settings, 3*time.Second, func(ctx context.Context, p *playground) error {
		pages := http.NewServeMux()
		pages.Handle("GET /page/", http.FileServerFS(files))
		pages.HandleFunc("GET /favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
		p.github.SetFiles(p.github.OpenPR(ownPR), github.File{Name: annotatedFile})
		p.github.OpenPR(forkPR)
		p.openTroubled(ctx)
		for number, path := range map[int]string{ownNumber: "/", forkNumber: "/fork/", troubledNumber: "/failures/", bystanderNumber: "/flake/"} {
			page := &page{playground: p, pr: number, people: slices.Compact(append([]string{p.github.PR(number).Author}, others...)), path: path, dashboard: settings.PublicURL}
			page.register(pages)
		}
		p.serve(ctx, own, http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(pages, 1<<20)))
		if _, err := fmt.Fprintf(out, "%s\n\nOpen %s and comment on the pull request.\nThe dashboard is at %s/\nCtrl-C stops the demo.\n",
			simulated, settings.Demo, settings.PublicURL); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}

// page is a pull request as a person sees it.
type page struct {
	*playground
	pr              int
	path, dashboard string
	people          []string
	timeline        timeline
}

func (p *page) register(mux *http.ServeMux) {
	mux.HandleFunc("GET "+p.path+"{$}", p.show("page.html"))
	mux.HandleFunc("GET "+p.path+"live", p.show("live"))
	mux.HandleFunc("POST "+p.path+"comment", p.comment)
	mux.HandleFunc("POST "+p.path+"push", p.push)
}

func (p *page) push(w http.ResponseWriter, r *http.Request) {
	// Reading before and after the push gives it its place among the comments.
	if pr, _ := p.timeline.read(p.github, p.pr); pr.Closed {
		http.Error(w, "The pull request is merged, so it takes no more commits.", http.StatusConflict)
		return
	}
	p.github.Push(p.pr)
	p.timeline.read(p.github, p.pr)
	http.Redirect(w, r, p.path, http.StatusSeeOther)
}

func (p *page) comment(w http.ResponseWriter, r *http.Request) {
	login, body := r.FormValue("as"), r.FormValue("body")
	if !slices.Contains(p.people, login) || strings.TrimSpace(body) == "" || len([]rune(body)) > 65536 {
		http.Error(w, "Choose who comments, and type 1 to 65,536 characters.", http.StatusBadRequest)
		return
	}
	p.github.Comment(p.pr, login, body)
	http.Redirect(w, r, p.path, http.StatusSeeOther)
}

type view struct {
	Repository, Note, Flaky, Dashboard string
	People                             []string
	PR                                 github.PR
	Timeline                           []entryView
	Gate                               github.Status
	CheckRuns                          []github.CheckRun
}

type entryView struct {
	entry
	Bot  bool
	HTML template.HTML // of a comment
}

func (p *page) show(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		var text bytes.Buffer
		v, err := p.view()
		if err == nil {
			err = templates.ExecuteTemplate(&text, name, v)
		}
		if err != nil {
			p.log.Warn("cannot show the page", "error", err)
		}
		_, _ = text.WriteTo(w) // this fails only if the reader has left the page
	}
}

func (p *page) view() (view, error) {
	pr, entries := p.timeline.read(p.github, p.pr)
	v := view{Repository: p.project.Repository, Note: simulated, Flaky: flaky, Dashboard: p.dashboard, People: p.people, PR: pr}
	for _, e := range entries {
		markdown := untrusted
		if e.Author == bot {
			markdown = trusted
		}
		var rendered bytes.Buffer
		if err := markdown.Convert([]byte(e.Body), &rendered); err != nil {
			return v, err
		}
		v.Timeline = append(v.Timeline, entryView{e, e.Author == bot, template.HTML(rendered.String())})
	}
	v.Gate = p.github.Statuses(pr.SHA)[config.GateStatus]
	v.CheckRuns = slices.SortedFunc(maps.Values(p.github.CheckRuns(pr.SHA)), func(a, b github.CheckRun) int {
		return cmp.Or(cmp.Compare(len(b.Annotations), len(a.Annotations)), cmp.Compare(a.Name, b.Name))
	})
	return v, nil
}
