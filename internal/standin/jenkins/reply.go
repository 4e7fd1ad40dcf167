package jenkins

import (
	"fmt"
	"html"
	"maps"
	"net/http"
)

// A reply is a whole answer, made under the lock and written after it.
type reply struct {
	status int
	header http.Header
	body   []byte
	// underLock, if set, is the rest of the work, which waits for the queue's lock.
	underLock func() reply
}

func (r reply) with(name, value string) reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(name, value)
	return r
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // There is nobody to tell that the client has gone.
}

func plainText(text string) reply {
	return reply{status: http.StatusOK, body: []byte(text)}.with("Content-Type", "text/plain;charset=utf-8")
}

// page escapes the title; markup must be safe already.
func page(status int, title, markup string) reply {
	body := fmt.Appendf(nil, "<!DOCTYPE html>\n<title>%[1]s - Jenkins stand-in</title>\n<h1>%[1]s</h1>\n%[2]s\n",
		html.EscapeString(title), markup)
	return reply{status: status, body: body}.with("Content-Type", "text/html;charset=utf-8")
}

// failure is HTML because Jenkins's errors are, even under api/json.
func failure(status int, message string) reply {
	return page(status, http.StatusText(status), "<p>"+html.EscapeString(message)+"</p>")
}

func starting() reply { return failure(http.StatusServiceUnavailable, "Jenkins is starting.") }

func notFound() reply { return failure(http.StatusNotFound, "There is no such page.") }

func (s *Server) denied(permission string) reply {
	return failure(http.StatusForbidden, s.opts.User+" is missing the Job/"+permission+" permission").
		with("X-You-Are-Authenticated-As", s.opts.User).
		with("X-Required-Permission", "hudson.model.Item."+permission)
}

func redirect(status int, location string) reply {
	return reply{status: status}.with("Location", location)
}

// back returns to the page the request came from, or else to fallback.
func back(c call, fallback string) reply {
	if referer := c.Referer(); referer != "" {
		return redirect(http.StatusFound, referer)
	}
	return redirect(http.StatusFound, c.seenRoot+fallback)
}
