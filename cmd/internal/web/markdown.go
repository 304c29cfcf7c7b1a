package web

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	rendering "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxMarkdown bounds the parser's work, which for some texts grows with the square of their length.
const maxMarkdown = 64 << 10

// markdown has no parsers for HTML, which therefore stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(rendering.WithHardWraps()),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// node is an element or, with no tag, a text. The page builds from these, since it takes no string as HTML.
type node struct {
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text,omitempty"`
	Href     string `json:"href,omitempty"`
	Start    string `json:"start,omitempty"` // of a numbered list
	Children []node `json:"children,omitempty"`
}

func readMarkdown(_ context.Context, _ string, in source) ([]node, error) {
	if len(in.Text) > maxMarkdown {
		return nil, badRequest("a text of over %d KiB is not read as Markdown", maxMarkdown>>10)
	}
	var rendered bytes.Buffer
	if err := markdown.Convert([]byte(in.Text), &rendered); err != nil {
		return nil, err
	}
	parsed, err := html.ParseFragment(&rendered, &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil {
		return nil, badRequest("%v", err)
	}
	nodes := []node{}
	for _, n := range parsed {
		nodes = append(nodes, nodeOf(n))
	}
	return nodes, nil
}

func nodeOf(n *html.Node) node {
	if n.Type != html.ElementNode {
		return node{Text: n.Data}
	}
	if n.DataAtom == atom.Img { // to fetch it would tell its host what a model has put in the address
		return link(attribute(n, "src"), []node{{Text: "image: " + cmp.Or(attribute(n, "alt"), attribute(n, "src"))}})
	}
	var children []node
	for child := range n.ChildNodes() {
		children = append(children, nodeOf(child))
	}
	if n.DataAtom == atom.A {
		return link(attribute(n, "href"), children)
	}
	return node{Tag: n.Data, Start: attribute(n, "start"), Children: children}
}

// link leads only to the web. Of any other address, the words stay.
func link(address string, words []node) node {
	to, err := url.Parse(address)
	if err != nil || to.Host == "" || to.Scheme != "http" && to.Scheme != "https" {
		return node{Tag: "span", Children: words}
	}
	return node{Tag: "a", Href: address, Children: words}
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
