package commands

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// document holds two copies of a comment, with the same byte offsets. Mentions are looked for in prose, where
// everything but the commenter's own words is blanked. A verb's arguments are read from source, where
// "*/static, */shared" is not emphasis and a name may stand in backticks. In source, only HTML comments and
// struck-out text are turned to white space.
type document struct {
	source, prose string
	// phrased holds the offsets of the commands that stand in the place of phrases.
	phrased map[int]bool
}

const (
	blank = 0
	// struck takes the place of each byte that is struck out. It is white space,
	// but tells a list whose names were all struck out from no list at all.
	struck = "\f"
)

var (
	markdown = goldmark.New(goldmark.WithExtensions(extension.Strikethrough)).Parser()
	// quotedEmail matches where a mail program starts to repeat the message replied to without quoting it, as
	// Outlook does in each of its languages.
	quotedEmail = regexp.MustCompile(`(?im)^[ \t]*(?:-{2,} ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original|原始邮件) ?-{2,}` +
		`|[*_]*(?:from|von|de|da|van|от|发件人|寄件者|差出人|보낸 사람)[ \x{a0}]?[:：].*\n+(?:.+\n)?[*_]*` +
		`(?:sent|date|gesendet|datum|envoyé|enviado(?: el)?|inviato|verzonden|отправлено|发送时间|寄件日期|送信日時|보낸 날짜)[ \x{a0}]?[:：]` +
		`|on .*[\d,].*\n?.*wrote:[ \t]*\n+[^\n>\x00])`)
)

func read(body string) document {
	source := []byte(body)
	root := markdown.Parse(text.NewReader(source))
	if span := loneCodeSpan(root, source); span != "" {
		return document{source: span, prose: span}
	}
	m := masker{source: source, prose: bytes.Repeat([]byte{blank}, len(source))}
	for i, b := range source {
		if b == '\n' {
			m.prose[i] = b
		}
	}
	m.walk(root)
	m.strikeOut()
	end := len(source)
	if found := quotedEmail.FindIndex(m.prose); found != nil {
		end = found[0]
	}
	return document{source: string(m.source[:end]), prose: string(m.prose[:end])}
}

// loneCodeSpan returns the text of a comment that is one code span and nothing
// else, if it starts with a mention: people paste a command so.
func loneCodeSpan(root ast.Node, source []byte) string {
	if root.ChildCount() != 1 || root.FirstChild().Kind() != ast.KindParagraph || root.FirstChild().ChildCount() != 1 ||
		root.FirstChild().FirstChild().Kind() != ast.KindCodeSpan {
		return ""
	}
	inner := strings.TrimSpace(strings.Trim(strings.TrimSpace(string(source)), "`"))
	if !strings.HasPrefix(inner, "@") {
		return ""
	}
	return inner
}

// masker copies the commenter's own prose from source to prose.
type masker struct {
	source, prose []byte
	quoting       int // HTML elements now open that quote or show code
	// strikes holds the spans that are struck out, and striking the starts of the HTML elements now open that strike out.
	strikes  []text.Segment
	striking []int
}

func (m *masker) walk(n ast.Node) {
	switch n := n.(type) {
	case *ast.Blockquote, *ast.CodeBlock, *ast.FencedCodeBlock, *ast.CodeSpan:
		return
	case *ast.Text:
		m.keep(n.Segment.Start, n.Segment.Stop)
	case *ast.RawHTML:
		m.html(n.Segments.At(0).Start, n.Segments.At(n.Segments.Len()-1).Stop)
	case *ast.HTMLBlock:
		stop := n.Lines().At(n.Lines().Len() - 1).Stop
		if n.HasClosure() {
			stop = n.ClosureLine.Stop
		}
		m.html(n.Lines().At(0).Start, stop)
	case *gfm.Strikethrough:
		m.strike(n)
		return
	case *ast.Emphasis:
		m.children(n)
		m.keepEmphasis(n)
		return
	}
	m.children(n)
}

func (m *masker) children(n ast.Node) {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		m.walk(child)
	}
}

// keepEmphasis keeps the signs next to emphasised text, which no node holds.
func (m *masker) keepEmphasis(n *ast.Emphasis) {
	if first, ok := n.FirstChild().(*ast.Text); ok {
		start := len(bytes.TrimRight(m.source[:first.Segment.Start], "*_"))
		m.keep(start, first.Segment.Start)
	}
	if last, ok := n.LastChild().(*ast.Text); ok {
		stop := len(m.source) - len(bytes.TrimLeft(m.source[last.Segment.Stop:], "*_"))
		m.keep(last.Segment.Stop, stop)
	}
}

// strike notes the span of struck-out text, from its opening tildes to its closing ones.
func (m *masker) strike(n *gfm.Strikethrough) {
	start, last := n.Pos(), n.Pos()
	_ = ast.Walk(n, func(inner ast.Node, _ bool) (ast.WalkStatus, error) { // it never fails
		if t, ok := inner.(*ast.Text); ok {
			last = max(last, t.Segment.Stop)
		}
		last = max(last, inner.Pos())
		return ast.WalkContinue, nil
	})
	closing := last + max(bytes.IndexByte(m.source[last:], '~'), 0)
	m.strikes = append(m.strikes, text.NewSegment(start, len(m.source)-len(bytes.TrimLeft(m.source[closing:], "~"))))
}

func (m *masker) strikeOut() {
	slices.SortFunc(m.strikes, func(a, b text.Segment) int { return a.Start - b.Start })
	next := 0 // spans may nest, and no byte needs striking twice
	for _, span := range m.strikes {
		for next = max(next, span.Start); next < span.Stop; next++ {
			if m.source[next] != '\n' {
				m.source[next], m.prose[next] = struck[0], struck[0]
			}
		}
	}
}

func (m *masker) keep(start, stop int) {
	if m.quoting == 0 {
		copy(m.prose[start:stop], m.source[start:stop])
	}
}

func (m *masker) html(start, stop int) {
	tokens := html.NewTokenizer(bytes.NewReader(m.source[start:stop]))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		size := len(tokens.Raw())
		name, _ := tokens.TagName()
		switch {
		case kind == html.TextToken:
			m.keep(start, start+size)
		case kind == html.CommentToken && bytes.HasPrefix(m.source[start:], []byte("<!--")):
			copy(m.source[start:], bytes.Repeat([]byte{' '}, size))
		case strikes[string(name)] && kind == html.StartTagToken:
			m.striking = append(m.striking, start)
		// An element that is never closed strikes out nothing: "Foo<S>" is a type.
		case strikes[string(name)] && kind == html.EndTagToken && len(m.striking) > 0:
			open := len(m.striking) - 1
			m.strikes, m.striking = append(m.strikes, text.NewSegment(m.striking[open], start+size)), m.striking[:open]
		case !quotes[string(name)]:
		case kind == html.StartTagToken:
			m.quoting++
		case kind == html.EndTagToken:
			m.quoting = max(m.quoting-1, 0)
		}
		start += size
	}
}

var quotes = map[string]bool{"blockquote": true, "q": true, "pre": true, "code": true, "tt": true, "kbd": true, "samp": true}

var strikes = map[string]bool{"del": true, "s": true, "strike": true}
