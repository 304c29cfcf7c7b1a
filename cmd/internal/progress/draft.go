package progress

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

const (
	// tailBytes is more of a passage than a footer can show.
	tailBytes = 4096
	// pace is how often a stream without a footer gets a draft's new text. A quicker reply gets only its event's line.
	pace = time.Second
)

// draft is a reply that a model is still writing.
type draft struct {
	agent    string
	began    time.Time
	passages []passage
	// length is how far its text has got, and grew whether anything came since it was last printed.
	length int
	grew   bool
	// due is when it is next printed, and printed whether any of it has been.
	due     time.Time
	printed bool
	// onScreen is set once a footer has shown it.
	onScreen bool
}

// passage is a stretch of text, of reasoning, or of one call.
type passage struct {
	kind       events.PieceKind
	call       int
	name, text string
	announced  bool
}

func (d *draft) add(p events.Piece) {
	if n := len(d.passages); n == 0 || d.passages[n-1].kind != p.Kind || d.passages[n-1].call != p.Call {
		d.passages = append(d.passages, passage{kind: p.Kind, call: p.Call})
	}
	last := &d.passages[len(d.passages)-1]
	if p.Gap {
		last.text += "…"
	}
	last.name, last.text, d.grew = p.Name, last.text+p.Text, true
	if p.Kind == events.TextPiece {
		d.length = p.Offset + len(p.Text)
	}
}

// trim forgets what a footer can no longer show.
func (d *draft) trim() {
	d.passages = d.passages[max(0, len(d.passages)-draftRows):]
	last := &d.passages[len(d.passages)-1]
	if from := len(last.text) - tailBytes; from > tailBytes {
		for from < len(last.text) && !utf8.RuneStart(last.text[from]) {
			from++
		}
		last.text = last.text[from:]
	}
}

func (d *draft) doing() string { return d.passages[len(d.passages)-1].doing() }

func (p passage) doing() string {
	switch p.kind {
	case events.ReasoningPiece:
		return "thinking"
	case events.CallPiece:
		return "preparing " + cmp.Or(p.name, "a call")
	}
	return "writing"
}

// unescaped makes the file or command in a call's arguments readable.
var unescaped = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\"`, `"`)

// tail returns the draft's last rows, clean and in ink.
func (d *draft) tail(style term.Style, rows, columns int) (tail []string) {
	for _, p := range d.passages {
		ink, text := term.Plain, p.text
		switch p.kind {
		case events.ReasoningPiece:
			ink = term.Dim
		case events.CallPiece:
			ink, text = term.Cyan, p.name+" "+unescaped.Replace(text)
		}
		wrapped := term.Wrap(strings.TrimSpace(text), columns)
		for _, row := range wrapped[max(0, len(wrapped)-rows):] {
			tail = append(tail, style.Paint(ink, row))
		}
	}
	return tail[max(0, len(tail)-rows):]
}

// take returns the lines that are not yet printed. Unless all is set, it keeps a last word that may go on.
func (d *draft) take(all bool) (lines []line) {
	for i := range d.passages {
		p := &d.passages[i]
		text := p.text
		if !all && i == len(d.passages)-1 {
			if end := strings.LastIndexByte(text, '\n'); end >= 0 {
				text = text[:end]
			} else if end = strings.LastIndexFunc(text, unicode.IsSpace); end > 0 {
				text = text[:end]
			}
		}
		p.text = strings.TrimPrefix(p.text[len(text):], " ")
		if p.kind == events.CallPiece { // its arguments are shown when it starts
			if !p.announced {
				lines = append(lines, line{ink: term.Dim, head: "· " + p.doing()})
			}
			p.announced = true
			continue
		}
		head := map[events.PieceKind]string{events.TextPiece: "· says", events.ReasoningPiece: "· thinks"}[p.kind]
		for row := range strings.Lines(text) {
			if row = strings.TrimRightFunc(row, unicode.IsSpace); row != "" {
				lines = append(lines, line{ink: term.Dim, head: head, detail: row})
			}
		}
	}
	d.passages, d.grew = d.passages[len(d.passages)-1:], false
	d.printed = d.printed || len(lines) > 0
	return lines
}
