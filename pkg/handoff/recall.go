package handoff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// Hit is one passage that a search found.
type Hit struct {
	Field  string `json:"field,omitempty"` // the JSON name of the field; empty from [Search]
	Text   string `json:"text"`
	Offset int    `json:"offset"` // of Text within its item, in bytes
}

const (
	maxHits     = 20
	maxTerms    = 32
	passageSize = 800 // bytes
	overlap     = 100 // bytes that two passages share if there is no boundary to cut at
)

// Recall searches the whole of s, retired items included, and returns up to 20
// hits, best first. A field's name, such as "decisions", finds its newest items.
func (s State) Recall(query string) []Hit {
	lists := append(s.facts(), factList{"retired", prose.Map(s.Retired, Retirement.describe)})
	for _, field := range []string{"task", "summary", "reason", "phase", "plan"} {
		lists = append(lists, factList{field, []string{*s.field(field).(*string)}})
	}
	var all []Hit
	for _, list := range lists {
		for _, item := range slices.Backward(list.items) {
			all = appendPassages(all, list.field, item)
		}
	}
	return rank(all, query)
}

// Search returns up to 20 passages of text that match the query, best first.
//
// Deprecated: Only Baton's runtime needs this. [State.Recall] searches a state.
func Search(text, query string) []Hit { return rank(appendPassages(nil, "", text), query) }

func appendPassages(hits []Hit, field, text string) []Hit {
	for at := 0; at < len(text); {
		rest := text[at:]
		size, step := len(rest), len(rest)
		if size > passageSize {
			size, step = passageEnd(rest)
		}
		if !prose.Blank(rest[:size]) {
			hits = append(hits, Hit{field, rest[:size], at})
		}
		at += step
	}
	return hits
}

// passageEnd returns the size of the first passage, and where the second starts.
func passageEnd(text string) (size, next int) {
	for _, boundary := range []string{"\n\n", "\n", ". ", "。"} {
		if i := strings.LastIndex(text[:passageSize], boundary); i > passageSize/3 {
			return i + len(boundary), i + len(boundary)
		}
	}
	return prose.RuneStart(text, passageSize), prose.RuneStart(text, passageSize-overlap)
}

// rank scores each passage by the terms it holds. A rare term counts for more,
// a whole word for more than part of one, and the query as a phrase for most.
func rank(passages []Hit, query string) []Hit {
	phrase := strings.ToLower(prose.OneLine(query))
	if phrase == "" {
		return nil
	}
	lower := prose.Map(passages, func(h Hit) string { return strings.ToLower(h.Text) })
	scores, matches := make([]float64, len(passages)), make([]float64, len(passages))
	terms := searchTerms(phrase)
	for t, term := range append(terms, phrase) {
		holders, root, weight := 0, stem(term), 1.0
		if t == len(terms) {
			root, weight = phrase, float64(len(terms)+1)
		}
		for i, text := range lower {
			matches[i] = 0
			switch {
			case strings.Contains(text, root) && prose.HasWord(text, term):
				matches[i] = 1
			case strings.Contains(text, root) && (len(root) > 2 || root == phrase), prose.HasWord(passages[i].Field, term), stem(passages[i].Field) == term:
				matches[i] = 0.5
			default:
				continue
			}
			holders++
		}
		weight *= math.Log(1 + float64(len(passages))/float64(max(holders, 1)))
		for i, match := range matches {
			scores[i] += weight * match
		}
	}
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var hits []Hit
	for _, i := range order[:min(len(order), maxHits)] {
		hits = append(hits, passages[i])
	}
	return hits
}

// searchTerms returns the words of a query. Scripts without spaces give pairs of characters.
func searchTerms(query string) []string {
	var terms []string
	for word := range strings.FieldsFuncSeq(query, func(r rune) bool { return !prose.InWord(r) }) {
		terms = append(terms, word)
	}
	var previous rune
	for _, r := range query {
		if prose.Unspaced(previous) && prose.Unspaced(r) {
			terms = append(terms, string([]rune{previous, r}))
		}
		previous = r
	}
	terms = prose.Distinct(terms)
	return terms[:min(len(terms), maxTerms)]
}

// stem drops a common English ending, so that "retries" finds "retry".
func stem(word string) string {
	for _, ending := range []string{"ies", "ing", "ed", "s", "y"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) > 3 {
			return root
		}
	}
	return word
}
