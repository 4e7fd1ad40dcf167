package jenkins

import (
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
)

func link(href, text string) string {
	return `<a href="` + html.EscapeString(href) + `">` + html.EscapeString(text) + "</a>"
}

func (r *run) state() string {
	if r.finished {
		return r.result
	}
	return "running"
}

func nodePage(c call, n *node) reply {
	var entries []string
	for _, child := range n.sortedChildren() {
		entries = append(entries, "<li>"+link(c.seenRoot+child.url(), refName(child.name)))
	}
	for i := range min(len(n.builds), recentBuilds) {
		r := n.builds[len(n.builds)-1-i]
		entries = append(entries, "<li>"+link(c.seenRoot+r.url(), fmt.Sprintf("#%d %s", r.number, r.state())))
	}
	return page(http.StatusOK, "/"+n.fullName(), "<ul>\n"+strings.Join(entries, "\n")+"\n</ul>")
}

func buildPage(c call, r *run) reply {
	return page(http.StatusOK, r.title()+": "+r.state(),
		"<pre>"+html.EscapeString(r.console())+"</pre>\n<p>"+link(c.seenRoot+r.job.url(), "All builds of this job")+"</p>")
}

func (r *run) console() string {
	var lines []string
	for _, c := range r.causes {
		lines = append(lines, causeView(c).Description)
	}
	for _, v := range r.values {
		lines = append(lines, v.summary())
	}
	if r.revision != "" {
		lines = append(lines, "Checking out Revision "+r.revision)
	}
	lines = append(lines, r.printed...)
	if r.output.Log != "" {
		lines = append(lines, strings.TrimSuffix(r.output.Log, "\n"))
	}
	if r.finished {
		lines = append(lines, "Finished: "+r.result)
	}
	return strings.Join(lines, "\n") + "\n"
}

func progressiveText(c call, log string, more bool) reply {
	start := 0
	if c.Form.Has("start") {
		var err error
		if start, err = strconv.Atoi(c.Form.Get("start")); err != nil || start < 0 {
			return failure(http.StatusInternalServerError, "Invalid start.")
		}
	}
	if start > len(log) {
		start = 0 // Jenkins takes it that the log was replaced.
	}
	answer := plainText(strings.ReplaceAll(log[start:], "\n", "\r\n")).with("X-Text-Size", strconv.Itoa(len(log)))
	if more {
		return answer.with("X-More-Data", "true")
	}
	return answer
}
