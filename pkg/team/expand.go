package team

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// expand replaces ${VAR} and ${VAR:-default}, and reads $${ as a literal ${.
// An unset variable without a default is an error: an empty base_url, for one,
// would quietly send the work to another server.
func expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			text = after
			continue
		}
		end := closingBrace(after)
		if end < 0 {
			return "", errBadReference
		}
		value, err := lookUp(after[:end])
		if err != nil {
			return "", err
		}
		out.WriteString(before + value)
		text = after[end+1:]
	}
}

var errBadReference = errors.New("write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")

func lookUp(reference string) (string, error) {
	name, fallback, hasDefault := strings.Cut(reference, ":-")
	if !variableName.MatchString(name) {
		return "", errBadReference
	}
	if value := os.Getenv(name); value != "" {
		return value, nil
	}
	if !hasDefault {
		return "", fmt.Errorf("the variable %.80s is not set; set it, or give a default as in ${%.80s:-default}", name, name)
	}
	return expand(fallback)
}

// closingBrace skips the braces of references nested in a default.
func closingBrace(text string) int {
	depth := 1
	for i, c := range []byte(text) {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return i
		}
		if depth > maxDepth {
			break
		}
	}
	return -1
}
