package web

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/view"
)

// sign is how a state is shown. No two share a glyph, so colour is never needed.
type sign struct{ Class, Glyph, Word string }

var states = []sign{
	{string(view.Passed), "✓", "Passed"}, {string(view.Failed), "✕", "Failed"}, {string(view.Errored), "!", "Error"},
	{string(view.Building), "◐", "Building"}, {string(view.Queued), "○", "Queued"}, {string(view.Waiting), "…", "Waiting"},
	{string(view.Cancelled), "⊘", "Cancelled"}, {string(view.Dropped), "↷", "Dropped"}, {string(view.Overridden), "»", "Overridden"},
	{string(view.Expired), "↻", "Expired"}, {string(view.Skipped), "–", "Skipped"}, {string(view.NotRun), "·", "Not run"},
}

var signs = func() map[view.State]sign {
	all := map[view.State]sign{}
	for _, s := range states {
		all[view.State(s.Class)] = s
	}
	return all
}()

var standings = map[view.Standing]sign{
	"": {Word: "All open"}, view.Ready: {"passed", "✓", "Can merge"}, view.UnderWay: {"building", "◐", "Under way"},
	view.Failing: {"failed", "✕", "Failing"}, view.Blocked: {"expired", "‖", "Needs someone"},
	view.Merged: {"overridden", "✓", "Merged"}, view.Closed: {"skipped", "–", "Closed"},
}

var formats = template.FuncMap{
	"states":   func() []sign { return states },
	"sign":     func(s view.State) sign { return signs[s] },
	"standing": func(s view.Standing) sign { return standings[s] },
	"cell":     cell,
	"tally":    tally,
	"short":    build.Short,
	"join":     strings.Join,
	"count":    func(n int64) string { return humanize.Comma(n) },
	"counted": func(n int64, noun string) string {
		return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, noun+"s")
	},
	"hours":    hours,
	"span":     func(s view.Seconds) string { return span(float64(s)) },
	"size":     func(bytes int64) string { return config.Size(bytes).String() },
	"stamp":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"ago":      humanize.Time,
	"markdown": markdown,
	"share":    share,
	"measures": func() []measure { return measures },
	"bars":     bars,
}

type stateCount struct {
	sign
	Count int
}

// tally counts the variants by the state of their latest run.
func tally(runs []view.Run) (counts []stateCount) {
	byState := map[view.State]int{}
	for _, r := range runs {
		if r.Latest {
			byState[r.Standing()]++
		}
	}
	for _, s := range states {
		if n := byState[view.State(s.Class)]; n > 0 {
			counts = append(counts, stateCount{s, n})
		}
	}
	return counts
}

// cell renders one cell of the grid. It is not a template, because a page has so many cells that a template is
// too slow. Its link is left out of the tab order, since the row's own link leads to the same page.
func cell(c view.Cell, opensJob bool, link string) template.HTML {
	s, class := signs[c.State], ""
	if opensJob {
		class = ` class="opens"`
	}
	label := template.HTMLEscapeString(c.Variant + ": " + c.Description)
	if link == "" {
		return template.HTML(`<td` + class + `><span class="sign ` + s.Class + `" role="img" title="` + label + `">` + s.Glyph + `</span></td>`)
	}
	return template.HTML(`<td` + class + `><a class="sign ` + s.Class + `" tabindex="-1" href="` + template.HTMLEscapeString(link+"#run-"+c.Variant) +
		`" title="` + label + `" aria-label="` + label + `">` + s.Glyph + `</a></td>`)
}

// By default the renderer leaves out HTML, and links that would run a script. A column is aligned by an attribute,
// since the policy forbids inline styles.
var renderer = goldmark.New(goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))))

// markdown renders text from package report, in which users' text is already escaped.
func markdown(text string) (template.HTML, error) {
	var html strings.Builder
	err := renderer.Convert([]byte(text), &html)
	return template.HTML(html.String()), err
}

func span(seconds float64) string {
	length := time.Duration(seconds * float64(time.Second))
	if length >= 10*time.Minute {
		length = length.Round(time.Minute)
	}
	return build.Span(length)
}

func hours(h float64) string {
	if h < 10 {
		return humanize.FtoaWithDigits(h, 1) + " h"
	}
	return humanize.Comma(int64(math.Round(h))) + " h"
}

// percent formats a rate. It never rounds to 0% or 100%.
func percent(rate float64) string {
	switch {
	case rate > 0 && rate < 0.001:
		return "<0.1%"
	case rate > 0.999 && rate < 1:
		return ">99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", rate*100), ".0") + "%"
}

func share(part, whole float64) string {
	if whole == 0 {
		return percent(0)
	}
	return percent(part / whole)
}
