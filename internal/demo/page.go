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
	// ci-bot's own comments fold their parts with HTML; nobody else's may hold any.
	trusted   = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	untrusted = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithHardWraps()))
)

// Serve shows three pull requests to play with at one address, and the dashboard at another, until ctx is done.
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
		p.github.OpenPR(ownPR)
		p.github.OpenPR(forkPR)
		p.openTroubled()
		for number, path := range map[int]string{ownNumber: "/", forkNumber: "/fork/", troubledNumber: "/failures/"} {
			page := &page{playground: p, pr: number, people: append([]string{p.github.PR(number).Author}, others...), path: path, dashboard: settings.PublicURL}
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
}

func (p *page) register(mux *http.ServeMux) {
	mux.HandleFunc("GET "+p.path+"{$}", p.show("page.html"))
	mux.HandleFunc("GET "+p.path+"live", p.show("live"))
	mux.HandleFunc("POST "+p.path+"comment", p.comment)
	mux.HandleFunc("POST "+p.path+"push", func(w http.ResponseWriter, r *http.Request) {
		p.github.Push(p.pr)
		http.Redirect(w, r, p.path, http.StatusSeeOther)
	})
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
	Comments                           []commentView
	Statuses                           []github.Status
}

type commentView struct {
	github.Comment
	Bot  bool
	HTML template.HTML
}

func (p *page) show(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		v, err := p.view()
		if err == nil {
			err = templates.ExecuteTemplate(w, name, v)
		}
		if err != nil {
			p.log.Warn("cannot show the page", "error", err)
		}
	}
}

func (p *page) view() (view, error) {
	v := view{Repository: p.project.Repository, Note: simulated, Flaky: flaky, Dashboard: p.dashboard, People: p.people, PR: p.github.PR(p.pr)}
	for _, c := range p.github.Comments(p.pr) {
		markdown := untrusted
		if c.Author == bot {
			markdown = trusted
		}
		var rendered bytes.Buffer
		if err := markdown.Convert([]byte(c.Body), &rendered); err != nil {
			return v, err
		}
		v.Comments = append(v.Comments, commentView{c, c.Author == bot, template.HTML(rendered.String())})
	}
	key := func(s github.Status) string { return strings.TrimPrefix(s.Context, config.GateStatus) } // the gate first
	v.Statuses = slices.SortedFunc(maps.Values(p.github.Statuses(v.PR.SHA)), func(a, b github.Status) int { return cmp.Compare(key(a), key(b)) })
	return v, nil
}
