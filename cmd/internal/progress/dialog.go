package progress

import (
	"fmt"
	"io"
	"strings"

	"example.com/baton/cmd/internal/term"
)

// Intent is what a person means by a line.
type Intent int

// The intents.
const (
	Nothing       Intent = iota
	Say                  // Text
	Answer               // Text
	Deny                 // Text: the reason
	Approve              // this call
	ApproveAlways        // this command or tool, for the rest of the run
	ApproveAll           // every call, for as long as this process lasts
	Leave                // they will type no more
)

// Act is an intent, with its words.
type Act struct {
	Intent Intent
	Text   string
}

// Dialog puts one wait at a time to a person, and reads what they type.
//
// A line is about what was on the screen when it was begun. So a call that comes up in the midst of a
// sentence is not decided by it, nor by a "y" that was meant for a call that somebody else has decided since.
type Dialog struct {
	screen *term.Screen
	style  term.Style
	byKey  bool // the dialog shows what is typed, and not the terminal

	asked *Wait
	line  term.Editor
	about *Wait // what was asked when the line was begun
}

// NewDialog returns a dialog that has nothing to ask yet.
func NewDialog(out io.Writer) *Dialog {
	return &Dialog{screen: term.ScreenOf(out), style: term.StyleOf(out), byKey: term.ByKey(out)}
}

// Ask shows a wait in full, in place of the one before. With nil, lines are messages again.
func (d *Dialog) Ask(w *Wait) {
	if d.asked != nil {
		d.print("")
	}
	d.asked = w
	if w != nil {
		d.print("\n" + w.Text(d.style, true) + d.choices())
	}
	d.drawInput()
}

func (d *Dialog) choices() string {
	switch w := d.asked; {
	case w.Call != nil:
		return d.style.Paint(term.Yellow, "Allow it?") + " [y]es, [n]o and a reason, al[w]ays " + Always(*w.Call) + ", [a]ll from now on:"
	case w.takesNumbers():
		return d.style.Paint(term.Yellow, "Your answer?") + " A number, or your own words:"
	}
	return d.style.Paint(term.Yellow, "Your answer?")
}

// Press takes a key. If that ends a line, it returns what the person means by it.
func (d *Dialog) Press(key rune) Act {
	defer d.drawInput()
	if d.line.Empty() {
		if key == term.KeyEndOfInput {
			return Act{Intent: Leave}
		}
		d.about = d.asked
	}
	label := d.label()
	text, entered := d.line.Press(key)
	text = strings.TrimSpace(text)
	if !entered || text == "" {
		return Act{}
	}
	if d.byKey && d.asked != nil { // otherwise the progress shows it
		d.print(label + term.Clean(text))
	}
	return d.interpret(text)
}

func (d *Dialog) interpret(text string) Act {
	about, decision := d.about, decisionIn(text)
	stillAsked := about != nil && about == d.asked
	switch {
	case stillAsked && about.Question != nil:
		return Act{Answer, about.answer(text)}
	case stillAsked && decision.Intent != Nothing:
		return decision
	case about != nil && about.Question != nil:
		return Act{Say, LateAnswer(about, about.answer(text))}
	case decision.Intent != Nothing && decision.Text == "":
		d.print(term.Line(fmt.Sprintf("%q was not sent: it was typed for no call that waits.", text)))
		return Act{}
	case d.asked != nil:
		d.print("That goes to the run as a message.\n" + d.choices())
	}
	return Act{Say, text}
}

// LateAnswer returns, as a message, the answer to a question that no longer waits.
func LateAnswer(w *Wait, answer string) string {
	return fmt.Sprintf("My answer to %q: %s", w.Question.Question, answer)
}

// decisionIn reads a line as a decision on a call. "yes, but not that file" and "a different one" are no consent.
func decisionIn(text string) Act {
	word, rest, _ := strings.Cut(text, " ")
	intent := map[string]Intent{
		"n": Deny, "no": Deny, "y": Approve, "yes": Approve, "w": ApproveAlways, "always": ApproveAlways, "a": ApproveAll, "all": ApproveAll,
	}[strings.ToLower(strings.TrimRight(word, ",.:"))]
	if intent != Deny && rest != "" {
		return Act{}
	}
	return Act{intent, strings.TrimSpace(rest)}
}

// Close takes the line that is being typed off the screen, and returns it.
func (d *Dialog) Close() (unfinished string) {
	unfinished = strings.TrimSpace(d.line.Text())
	d.line = term.Editor{}
	d.Ask(nil)
	return unfinished
}

// label says where the line that is being typed will go.
func (d *Dialog) label() string {
	switch w := d.asked; {
	case w == nil && d.line.Empty():
		return ""
	case w == nil || !d.line.Empty() && d.about != w:
		return "say> "
	case w.Call != nil:
		return "allow> "
	}
	return "answer> "
}

func (d *Dialog) drawInput() {
	if d.byKey {
		columns, _ := term.Size(d.screen)
		label := d.label()
		d.screen.SetInput(label + d.line.Tail(columns-1-len(label)))
	}
}

func (d *Dialog) print(text string) { _, _ = io.WriteString(d.screen, text+"\n") }
