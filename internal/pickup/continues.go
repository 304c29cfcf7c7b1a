package pickup

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/transcript"
)

// staleAfter lets work wait over a weekend.
const staleAfter = 72 * time.Hour

var donePhase = regexp.MustCompile(`(?i)^\W*(done|finished|completed?|shipped|merged|released)\W*$`)

// finished reports whether the work was reported done, with nothing left open.
func finished(e saved.Entry) bool {
	s := e.State
	return !e.Open && len(s.Pending)+len(s.NextSteps) == 0 && (len(s.Completed) > 0 || donePhase.MatchString(s.Phase))
}

func stale(e saved.Entry, now time.Time) bool { return now.Sub(e.Updated) > staleAfter }

// The parts of a request to carry on.
const (
	politely  = `(?i)^\W*((please|ok|okay|now|so|hi|let'?s|can you|could you)\W+)*`
	resuming  = `(continue|resume|go on|carry on|keep going|take over|pick (it |this )?up)`
	finishing = `(finish|proceed|go ahead)`
	// What follows a verb that is about the work so far, and not about a "Continue button" or "the login page".
	thatWork = ` *($|[^\w ])| +(it|up|this|that|what|where|please)\b`
	anyWork  = thatWork + `| +(the|my|our|your|with|on|from|to|by|and|but|now|then|work|task|\w+ing)\b`
)

var (
	// goOn is a request to carry on.
	goOn = regexp.MustCompile(politely + `(` + resuming + `(` + anyWork + `)|` + finishing + `(` + thatWork + `)` +
		`|(continuez|contin[uú]a|continuar|weiter|where were we)\b|继续|繼續|続け|계속|[Пп]родолж)` +
		`|\b(left off|from the hand-?off)\b|\b(claude|codex|gemini|opencode)\b.{0,20}\b(limit|ran out|started|stopped|was doing)\b`)
	// mayGoOn is one only if it names the work, or none.
	mayGoOn = regexp.MustCompile(politely + `(` + resuming + `|` + finishing + `)\b`)
)

// leansOnEarlier reports whether a session makes sense only after another: it starts by asking to go on, or names no work.
func leansOnEarlier(s transcript.Session) bool {
	return goOn.MatchString(firstRequest(s)) || taskOf(s.Steps) == ""
}

func firstRequest(s transcript.Session) string {
	return s.Steps[slices.IndexFunc(s.Steps, is(transcript.Request))].Text
}

// continues reports whether a session carries on the work of an entry, as opposed to starting on something else.
func (d Desk) continues(s transcript.Session, e saved.Entry, now time.Time) bool {
	// What the assistant saved itself is in the entry already, and must stay with the rest.
	if e.State.Task == "" || slices.ContainsFunc(s.Steps, is(transcript.Noted, transcript.HandedOff, transcript.Restarted)) {
		return true
	}
	open := slices.Concat(e.State.Pending, e.State.NextSteps)
	asked, known := keywords(taskOf(s.Steps)), keywords(e.State.Task+" "+strings.Join(open, " "))
	shared := 0
	for word := range asked {
		if known[word] {
			shared++
		}
	}
	if first := firstRequest(s); goOn.MatchString(first) || mayGoOn.MatchString(first) && (shared > 0 || len(asked) == 0) {
		return true
	}
	if finished(e) || stale(e, now) {
		return false
	}
	// Unrelated tasks change the same files too, so that needs a second sign.
	sameFile := slices.ContainsFunc(s.Steps, func(step transcript.Step) bool {
		return step.Kind == transcript.Edit && slices.Contains(e.State.ImportantFiles, d.local(s, step.Text))
	})
	if sameFile && (shared > 0 || len(open) > 0 || e.State.Reason != "") {
		return true
	}
	// A long request shares a few words with anything.
	return shared*3 >= len(asked) && shared >= min(2, len(asked))
}

// taskOf returns the first request that says what to do, as a greeting or "go on" does not.
func taskOf(steps []transcript.Step) string {
	for _, step := range steps {
		if step.Kind == transcript.Request && !strings.HasPrefix(step.Text, promptStart) && len(keywords(goOn.ReplaceAllString(step.Text, ""))) > 0 {
			return step.Text
		}
	}
	return ""
}

var ordinary = strings.Fields(`about add after again all also and any are before but can change code could does file files fix for from get has have hello
	hey how implement into its just keep let make more must need new next not now okay one only our out please rest run should step sure task test tests thanks
	that the their them then there these they this update use want was what when where which why will with work would write yes you your
	ahead continue finish item job proceed remaining todo`)

// keywords returns the words that tell one request from another.
func keywords(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		singular := strings.TrimSuffix(word, "s")
		if utf8.RuneCountInString(word) > 2 && !slices.Contains(ordinary, word) && !slices.Contains(ordinary, singular) {
			words[singular] = true
		}
	}
	return words
}
