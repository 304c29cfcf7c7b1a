package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// status is what an item's own marks say about it.
type status int

const (
	unstated status = iota
	done
	open
	struck // crossed out or called off, with no word that it was done
)

var (
	struckOut   = prose.MustCompile(`^[*_]*(?:~~[^~]+~~|<(?:s|del)>)`)
	statusEmoji = prose.MustCompile(`[` + syntax.DoneMarks + syntax.OpenMarks + `]`)
	calledOff   = words(`cancelled canceled dropped abandoned reverted superseded wontfix`)
	undone      = prose.MustCompile(`^(?:done|completed?|finished|shipped|merged|implemented) (?:(?:but|and|then|later) )*(?:reverted|rolled back)(?: |$)`)
	// After a name, these call it off. As a heading of their own, they are work for another day.
	unneeded = set("skipped, not needed, no longer needed, obsolete")
	// Beside a status, these say when or how well.
	tagWords = words(`status all and now yet still fully already today yesterday in on as of this session commit pr tested verified working
		jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september october november december`)
	reference = prose.MustCompile(`^(?:v?\d+(?:st|nd|rd|th)?|[\da-f]{7,40})$`) // part of a date, a version or a commit
	// In a sentence these are too common to be a status.
	weakOpenWords = words(`open left skipped missing possible potential needed followup musthave musthaves remains`)
	hedge         = prose.MustCompile(`(?i)\b(?:not yet|yet to be|partially|partly|half[- ](?:done|finished|written|built)|halfway|in progress|wip|unfinished|still (?:needs?|to|fail\w*|broken|missing|pending|open)|` +
		`not (?:finished|done|complete|implemented|working|wired|\w+ yet)|(?:but|then) (?:reverted|rolled (?:it )?back)|(?:started|began) (?:on|to|work|\w+ing)|[1-9]\d? ?% (?:done|complete))\b|\bTODO:|^(?:will|to be|need to|needs to|plan to|could not|couldn['’]t|failed to|unable to)\b|^⚠`)
	stageName   = prose.MustCompile(`(?i)^\s*(?:phase|stage|milestone|sprint|step|task) \d[\w.]* (?:is )?`) // in "Phase 2 complete"
	sentenceEnd = prose.MustCompile(`[.!]\**\s`)
	tickedDone  = prose.MustCompile(`(?i)[.!] [` + syntax.DoneMarks + `]\W{0,4}(?:done|fixed|shipped)\b`) // a remark added once it was done
	fraction    = prose.MustCompile(`^(\d+) ?(?:/|of) ?(\d+) (?:done|complete)`)
	cellOpen    = prose.MustCompile(`\b(?:not|no|pending|todo|to do|open|in progress|wip|blocked|planned|partial|partly|partially|started|deferred|incomplete|failed|next|waiting)\b`)
	cellDone    = prose.MustCompile(`\b(?:done|completed?|finished|shipped|merged|fixed|resolved|closed|implemented|deployed|live|yes)\b`)
)

// cutBox takes a checkbox off the start of text.
func cutBox(text string) (status, string) {
	m := syntax.Checkbox.FindStringSubmatch(text)
	switch {
	case m == nil:
		return unstated, text
	case strings.ContainsAny(m[1], "xX✓✔"):
		return done, text[len(m[0]):]
	}
	return open, text[len(m[0]):]
}

// cutMark takes a status emoji off the start of text.
func cutMark(text string) (status, string) {
	first, size := utf8.DecodeRuneInString(text)
	switch rest := strings.TrimLeft(text[size:], "\ufe0f \t"); {
	case strings.ContainsRune(syntax.DoneMarks, first):
		return done, rest
	case strings.ContainsRune(syntax.OpenMarks, first):
		return open, rest
	}
	return unstated, text
}

// firstLine bounds the text in which marks are looked for, and blanks what it only quotes.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	line = line[:prose.RuneStart(line, min(len(line), 1000))]
	var read string
	for at := 0; ; {
		next := strings.IndexFunc(line[at:], func(r rune) bool { return r == '`' || r == '"' || r == '“' })
		if next < 0 {
			return read + line
		}
		start := at + next
		quote, size := utf8.DecodeRuneInString(line[start:])
		if quote == '“' {
			quote = '”'
		}
		at = start + size
		if _, rest, closed := strings.Cut(line[at:], string(quote)); closed {
			read, line, at = read+line[:start]+"_x_", rest, 0
		}
	}
}

// markOf reads the marks on the first line of an item or on a heading: a checkbox, an emoji, a line
// through it, or a word that stands apart, as in "Login (done)". Marks of both kinds mean half done.
func markOf(text string) status {
	box, text := cutBox(text)
	if end := strings.TrimRight(text, "`"); (strings.HasSuffix(end, "[x]") || strings.HasSuffix(end, "[X]")) && box == unstated && stageHeading(text) {
		return done // a heading cannot start with a box
	}
	line := firstLine(text)
	crossed := struckOut.MatchString(strings.TrimLeftFunc(syntax.WithoutNumber(line), syntax.IsDecoration))
	if box == done || box == open && !crossed {
		return box
	}
	clauses := clausesOf(syntax.WithoutNumber(line))
	tags := make([]status, len(clauses))
	for i, clause := range clauses {
		tags[i] = tagOf(stageName.ReplaceAllString(clause, ""))
		if i > 0 && unneeded[prose.Words(clause)] {
			tags[i] = struck
		}
	}
	// In the middle of a sentence, "(done)" is said of something else.
	afterLead := len(tags) > 1 && tags[1] == done && (strings.HasPrefix(line, "**") || stageHeading(clauses[0]))
	last := len(tags) - 1
	if last > 0 && tags[last] == unstated && (strings.HasSuffix(strings.TrimRight(line, "*."), ")") || !strings.ContainsFunc(clauses[last], unicode.IsLetter)) {
		last-- // a date or an aside may follow the mark
	}
	atAnEnd := last >= 0 && (tags[0] == done || tags[last] == done)
	switch {
	case slices.Contains(tags, open) && !crossed:
		return open
	case slices.Contains(tags, struck):
		return struck
	case atAnEnd || afterLead || tickedDone.MatchString(line) || crossed && slices.Contains(tags, done):
		return done
	case crossed:
		return struck
	}
	return unstated
}

// clauseBreaks ends a clause at punctuation, and makes one of each status emoji.
var clauseBreaks = func() *strings.Replacer {
	var pairs []string
	for _, punctuation := range []string{" - ", " -- ", ". ", "—", "–", "(", ")", "（", "）", "[", "]", ":", "：", ";", "|", "**", "~~"} {
		pairs = append(pairs, punctuation, "\n")
	}
	for _, emoji := range syntax.DoneMarks + syntax.OpenMarks {
		pairs = append(pairs, string(emoji), "\n"+string(emoji)+"\n")
	}
	return strings.NewReplacer(pairs...)
}()

func clausesOf(line string) []string {
	return slices.DeleteFunc(strings.Split(clauseBreaks.Replace(line), "\n"), func(clause string) bool {
		return !strings.ContainsFunc(clause, prose.InWord) && !strings.ContainsFunc(clause, prose.Unspaced) && !strings.ContainsAny(clause, syntax.DoneMarks+syntax.OpenMarks)
	})
}

// tagOf returns the status that a clause states, if it states nothing else.
func tagOf(clause string) status {
	if state, _ := cutMark(strings.TrimSpace(clause)); state != unstated {
		return state
	}
	if undone.MatchString(prose.Words(clause)) {
		return struck
	}
	if strings.Count(clause, ",") == 1 {
		clause, _, _ = strings.Cut(clause, ",") // "done, see the log", but not "Done, Paid, Sent"
	}
	state, negated := unstated, false
	for _, word := range wordsOf(clause) {
		switch {
		case negations.has(word):
			negated = true
		case calledOff.has(word):
			state = struck
		case !negated && openWords.has(word) && !weakOpenWords.has(word), negated && (doneWords.has(word) || madeWords.has(word)):
			state = open
		case doneWords.has(word):
			if state == unstated {
				state = done
			}
		case !tagWords.has(word) && !reference.MatchString(word):
			return unstated
		}
	}
	return state
}

// hedged reports whether text that is said to be done admits, in words or in a nested item, that it is not.
func hedged(text string) bool {
	for _, l := range syntax.Lines(text)[1:] {
		nested := syntax.Line{Text: strings.TrimSpace(l.Text)}
		if rest := nested.Text[len(nested.Marker()):]; !l.Code && rest != "" && !strings.HasPrefix(rest, "❌") && markOf(rest) == open {
			return true
		}
	}
	return hedge.MatchString(firstLine(text))
}

// boxesUnder returns what the checkboxes nested in an item say: open if any is, and done if all are.
func boxesUnder(text string) (state status) {
	if !strings.Contains(text, "\n") {
		return unstated
	}
	for _, l := range syntax.Lines(text)[1:] {
		nested := syntax.Line{Text: strings.TrimSpace(l.Text)}
		if box, _ := cutBox(nested.Text[len(nested.Marker()):]); !l.Code && box != unstated && state != open {
			state = box
		}
	}
	return state
}

// statusOf reads a cell of a status column, or the value of a Status label.
func statusOf(cell string) status {
	cell = strings.TrimLeft(cell, "*_")
	for _, cut := range []func(string) (status, string){cutBox, cutMark} {
		if state, _ := cut(cell); state != unstated {
			return state
		}
	}
	if m := fraction.FindStringSubmatch(cell); m != nil && number(m[1]) < number(m[2]) {
		return open
	}
	if state := markOf(cell); state != unstated {
		return state
	}
	// In the first sentence, the first word of either kind decides: "not done", but "done, no tests".
	text := prose.Words(before(sentenceEnd, cell))
	isOpen, isDone := cellOpen.FindStringIndex(text), cellDone.FindStringIndex(text)
	switch {
	case isDone != nil && (isOpen == nil || isDone[0] < isOpen[0]) && !strings.Contains(text[:isDone[0]], " be "):
		return done
	case isOpen != nil:
		return open
	}
	return unstated
}
