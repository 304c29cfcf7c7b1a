package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// oneWord has the phrases that count as one word.
var oneWord = map[string]string{
	"to do": "todo", "to dos": "todos", "in progress": "inprogress", "in flight": "inprogress", "on hold": "onhold", "nice to have": "nicetohave",
	"must have": "musthave", "follow up": "followup", "follow ups": "followups", "half done": "halfdone", "technical debt": "techdebt",
	"tech debt": "techdebt", "loose ends": "looseends", "sharp edges": "gotchas", "rough edges": "gotchas", "hard way": "lessons", "bite you": "gotchas",
	"rolled back": "reverted", "carry forward": "pending", "non negotiables": "nonnegotiables", "lessons learned": "lessons", "set up": "configured", "not started": "notstarted",
	"not yet started": "notstarted", "en cours": "inprogress", "en curso": "inprogress", "en progreso": "inprogress", "em andamento": "inprogress",
	"in arbeit": "inprogress", "in corso": "inprogress", "в процессе": "inprogress", "в работе": "inprogress", "진행 중": "inprogress", "à faire": "todo",
	"à venir": "planned", "por hacer": "todo", "a fazer": "todo", "da fare": "todo", "zu tun": "todo", "할 일": "todo", "한 일": "완료", "한 것": "완료", "не доделано": "todo",
	"stretch goals": "backlog", "stretch goal": "backlog", "hard stops": "guardrails", "red lines": "guardrails", "en attente": "pending", "in sospeso": "pending", "em aberto": "pending",
	"deuda técnica": "techdebt", "dívida técnica": "techdebt", "dette technique": "techdebt", "technische schulden": "techdebt", "debito tecnico": "techdebt",
	"технический долг": "techdebt", "подводные камни": "gotchas",
}

// phrasesFrom has the words of those phrases, by the first.
var phrasesFrom = func() map[string][][]string {
	phrases := map[string][][]string{}
	for phrase := range oneWord {
		all := strings.Fields(phrase)
		phrases[all[0]] = append(phrases[all[0]], all)
	}
	return phrases
}()

// compound finds the telling noun in "Arbeitsschritte" and in "Arquivos-chave".
var compound = prose.MustCompile(`(schritte|dateien|entscheidungen|risiken|konventionen)$|^(.{4,}s)(?:chave|clave|clés)$`)

// wordsOf cuts text into words, of which "built-in", "Next.js" and "in progress" are one each.
func wordsOf(text string) []string {
	joined := make([]byte, 0, len(text))
	for i := range len(text) {
		inWord := (text[i] == '-' || text[i] == '.') && i > 0 && i+1 < len(text) && prose.IsLetter(rune(text[i-1])) && prose.IsLetter(rune(text[i+1]))
		if !inWord {
			joined = append(joined, text[i])
		}
	}
	rest := strings.Fields(prose.Words(string(joined)))
	all := rest[:0]
	for len(rest) > 0 {
		word, length := rest[0], 1
		if m := compound.FindStringSubmatch(word); m != nil {
			word = m[1] + m[2]
		}
		for _, phrase := range phrasesFrom[rest[0]] {
			if len(phrase) <= len(rest) && slices.Equal(phrase, rest[:len(phrase)]) {
				word, length = oneWord[strings.Join(phrase, " ")], len(phrase)
			}
		}
		all, rest = append(all, word), rest[length:]
	}
	return all
}

func mentions(text string, l lexicon) bool { return slices.ContainsFunc(wordsOf(text), l.has) }

// withoutNumbering takes numbers and letters such as "2 b" off the start of lower-case words.
func withoutNumbering(phrase string) string {
	for {
		first, rest, more := strings.Cut(phrase, " ")
		if !more || !isNumbering(first) {
			return phrase
		}
		phrase = rest
	}
}

func isNumbering(word string) bool {
	return isNumber(word) || strings.Trim(word, "ivx") == "" || len(word) == 1 && word[0] >= 'a' && word[0] <= 'h'
}
