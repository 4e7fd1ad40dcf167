package commands

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// document is a comment twice over, byte for byte. Mentions are looked for in
// prose, where all but the commenter's own words is blanked. What follows a
// verb is read from source, where "*/static, */shared" is no emphasis and a
// name may stand in backticks. Only its HTML comments are turned to spaces.
type document struct {
	source, prose string
}

const blank = 0

var (
	markdown = goldmark.DefaultParser()
	// history matches where a mail program starts to repeat the message replied
	// to without quoting it, as Outlook does in each of its languages.
	history = regexp.MustCompile(`(?im)^[ \t]*(?:-{2,} ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original|原始邮件) ?-{2,}` +
		`|[*_]*(?:from|von|de|da|van|от|发件人|寄件者|差出人|보낸 사람)[ \x{a0}]?[:：].*\n+(?:.+\n)?[*_]*` +
		`(?:sent|date|gesendet|datum|envoyé|enviado(?: el)?|inviato|verzonden|отправлено|发送时间|寄件日期|送信日時|보낸 날짜)[ \x{a0}]?[:：]` +
		`|on .*[\d,].*\n?.*wrote:[ \t]*\n+[^\n>\x00])`)
)

func read(body string) document {
	source := []byte(body)
	root := markdown.Parse(text.NewReader(source))
	if span := loneCodeSpan(root, source); span != "" {
		return document{span, span}
	}
	m := masker{source: source, prose: bytes.Repeat([]byte{blank}, len(source))}
	for i, b := range source {
		if b == '\n' {
			m.prose[i] = b
		}
	}
	m.walk(root)
	end := len(source)
	if found := history.FindIndex(m.prose); found != nil {
		end = found[0]
	}
	return document{string(m.source[:end]), string(m.prose[:end])}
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
