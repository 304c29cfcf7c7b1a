package web

import (
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

// outline writes nodes as tag[href](children).
func outline(nodes []node) (s string) {
	for _, n := range nodes {
		s += strings.Trim(n.Text, "\n") + n.Tag
		if n.Href+n.Start != "" {
			s += "[" + n.Href + n.Start + "]"
		}
		if n.Tag != "" {
			s += "(" + outline(n.Children) + ")"
		}
	}
	return s
}

func TestMarkdownHasNoHTMLNoImagesAndOnlyLinksToTheWeb(t *testing.T) {
	for text, want := range map[string]string{
		"# Done\r\n\r\n3. **a** `<b>`":           "h1(Done)ol[3](li(strong(a) code(<b>)))",
		"|a|\n|-|\n|b|":                          "table(thead(tr(th(a)))tbody(tr(td(b))))",
		"<script>alert(1)</script>":              "p(<script>alert(1)</script>)",
		"a List<T> <img src=x onerror=alert(1)>": "p(a List<T> <img src=x onerror=alert(1)>)",
		"![plot](https://example.com/p.png)":     "p(a[https://example.com/p.png](image: plot))",
		"[a](https://example.com)":               "p(a[https://example.com](a))",
		"[a](JavaScript:alert(1)) [b](/api/x)":   "p(span(a) span(b))",
		"<javascript:alert(1)>":                  "p(span(javascript:alert(1)))",
	} {
		Equal(t, text, outline(Must(readMarkdown(t.Context(), "", source{text}))(t)), want)
	}
	for what, text := range map[string]string{"too long": strings.Repeat("a", maxMarkdown+1), "too deep": strings.Repeat("> ", 1000) + "a"} {
		_, err := readMarkdown(t.Context(), "", source{text})
		Equal(t, what, err != nil && faultOf(err).status == 400, true)
	}
}
