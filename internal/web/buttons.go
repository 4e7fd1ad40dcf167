package web

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/view"
)

const (
	// pressPath is where buttons send their form, below a pull request or a project.
	pressPath = "/press"
	maxReason = 200 // characters
	// outcomeShownFor is how long the buttons say what came of a person's last press.
	outcomeShownFor = 10 * time.Minute
)

// buttons is the form with which somebody who is signed in gives commands.
type buttons struct {
	Action  string // relative to the dashboard's root
	Head    ci.PageHead
	Seen    int
	Offered bool          // their role is enough to press them
	Lists   []string      // the jobs and variants to choose from
	Outcome *view.Comment // of their last press, if that is recent
	Awaited bool          // the outcome is not final yet
}

// pullButtons returns nil unless somebody is signed in.
func (q *request) pullButtons(s ci.State) (*buttons, error) {
	role := q.visit.role
	if strings.EqualFold(q.visit.Login, s.Facts.Author) {
		role = max(role, authz.Author)
	}
	return q.buttons(s, report.SubjectPath(s.Subject), s.Facts.Open() && role >= authz.Needed(commands.Run))
}

// repositoryButtons returns nil unless somebody is signed in.
func (q *request) repositoryButtons() (*buttons, error) {
	return q.buttons(ci.State{Subject: ci.Repository(q.repository)}, report.ProjectPath(q.repository), q.visit.role >= authz.Needed(commands.Pause))
}

func (q *request) buttons(s ci.State, path string, offered bool) (*buttons, error) {
	if !q.visit.SignedIn() {
		return nil, nil
	}
	presses, err := q.Store.Presses(q.ctx, s.Subject, q.visit.Login)
	b := &buttons{Action: path + pressPath, Head: ci.PageHead{Commit: s.Facts.SHA, Base: s.Facts.Base}, Seen: presses.Count, Offered: offered, Lists: choices(q.Project)}
	if c := presses.Latest; c != nil {
		if b.Awaited = c.Stage < ci.Answered; b.Awaited || q.Now.Sub(c.CreatedAt) < outcomeShownFor {
			b.Outcome = new(q.Comment(s, c))
		}
	}
	return b, err
}

// choices lists each job, followed by its variants if it has several.
func choices(p *matrix.Project) (names []string) {
	for i, v := range p.Variants {
		if i == 0 || p.Variants[i-1].Job != v.Job {
			names = append(names, v.Job.Name)
		}
		if v.Name != v.Job.Name {
			names = append(names, v.Name)
		}
	}
	return names
}

func (s *Site) buttonRoutes(mux *router) {
	mux.HandleFunc("POST "+pullRoute+pressPath, s.orError(s.press(func(q *request) (ci.Subject, error) {
		state, err := q.state()
		return state.Subject, err
	}, commands.Run, commands.Cancel)))
	mux.HandleFunc("POST "+projectRoute+pressPath, s.orError(s.press(func(q *request) (ci.Subject, error) {
		return ci.Repository(q.repository), nil
	}, commands.Pause, commands.Resume, commands.Recover)))
}

// press returns a handler that stores a press of one of these verbs, and sends the browser back to the button's page.
// Whether the person may give the command is for the rules to say.
func (s *Site) press(subjectOf func(*request) (ci.Subject, error), verbs ...commands.Verb) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := s.checkForm(w, r); err != nil {
			return err
		}
		at := time.Now().UTC()
		_, refused := serveLimited(s, r, withInput(subjectOf, func(q *request, subject ci.Subject) (none struct{}, err error) {
			press, err := q.readPress(at, verbs)
			if err == nil {
				err = s.Store.AddPress(q.ctx, subject, press)
			}
			if errors.Is(err, store.ErrTooManyPresses) {
				err = refuse(http.StatusTooManyRequests, "Nothing was done: you are over the limit of %d presses an hour in this project.", store.MaxPressesPerHour)
			}
			return none, err
		}))
		if refused != nil {
			return refused
		}
		http.Redirect(w, r, s.SignIn.PublicURL()+pageOfButton(r.URL.EscapedPath()), http.StatusSeeOther)
		return nil
	}
}

// pageOfButton returns the path of the page whose buttons send their form to a path.
func pageOfButton(path string) string {
	page, isPress := strings.CutSuffix(path, pressPath)
	if isPress && strings.Count(strings.TrimPrefix(page, "/"), "/") == strings.Count(projectRoute, "/")-1 {
		return page + "/admin"
	}
	return page
}

// readPress reads the form. Only the verb and a name from the config are parsed, so a reason stays text.
func (q *request) readPress(at time.Time, verbs []commands.Verb) (press ci.Press, err error) {
	form := q.http.PostForm
	press = ci.Press{By: q.visit.Login, At: at, Head: ci.PageHead{Commit: form.Get("commit"), Base: form.Get("base")}}
	verb, list, reason := commands.Verb(form.Get("verb")), form.Get("list"), strings.Join(strings.Fields(form.Get("reason")), " ")
	press.Seen, err = strconv.Atoi(form.Get("seen"))
	switch {
	case err != nil, !slices.Contains(verbs, verb), !storable(reason + press.Head.Commit + press.Head.Base):
		return press, refuse(http.StatusBadRequest, "Nothing was done: the form is not that of a button.")
	case list != "all" && list != "failed" && !slices.Contains(choices(q.Project), list):
		return press, refuse(http.StatusBadRequest, "Nothing was done: the project has no job or variant %s. Load the page again.", list)
	case utf8.RuneCountInString(reason) > maxReason:
		return press, refuse(http.StatusBadRequest, "Nothing was done: the reason is over the limit of %d characters.", maxReason)
	}
	if press.Command, err = commands.Example(string(verb) + " [" + list + "]"); err != nil {
		return press, refuse(http.StatusBadRequest, "Nothing was done: %v.", err)
	}
	if verb == commands.Pause {
		press.Command.Text = reason
	}
	return press, nil
}
