package markdown

import (
	"strings"
	"sync"

	"example.com/baton/pkg/handoff/internal/prose"
)

// lexicon is a set of words. An entry that ends in * is a stem, for the languages that inflect.
// It is indexed on first use, since most processes read no Markdown.
type lexicon func() *wordIndex

type wordIndex struct {
	list  string
	whole map[string]bool
	stems [256][]string // by their first byte
}

func words(list string) lexicon {
	return sync.OnceValue(func() *wordIndex { return indexWords(list) })
}

// union returns the words that are in any of the lexicons.
func union(lexicons ...lexicon) lexicon {
	return sync.OnceValue(func() *wordIndex {
		return indexWords(strings.Join(prose.Map(lexicons, func(l lexicon) string { return l().list }), " "))
	})
}

func indexWords(list string) *wordIndex {
	index := &wordIndex{list: list, whole: map[string]bool{}}
	for word := range strings.FieldsSeq(list) {
		if stem, isStem := strings.CutSuffix(word, "*"); isStem {
			index.stems[stem[0]] = append(index.stems[stem[0]], stem)
		} else {
			index.whole[word] = true
		}
	}
	return index
}

func (l lexicon) has(word string) bool {
	index := l()
	if word == "" || index.whole[word] {
		return word != ""
	}
	for _, stem := range index.stems[word[0]] {
		if strings.HasPrefix(word, stem) {
			return true
		}
	}
	return false
}
