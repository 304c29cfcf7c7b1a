package team

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"example.com/baton/internal/textfile"
)

// The parser's time grows faster than its input, so these are checked before it runs.
const (
	maxFileSize  = 256 << 10
	maxTokens    = 15_000
	maxDepth     = 32
	maxKeyLength = 256
	// maxExpanded bounds a document once its aliases are written out.
	maxExpanded = 4 << 20
)

var errTooLarge = errors.New("the file is larger than 256 KiB")

type nodeKind int

const (
	null nodeKind = iota
	scalar
	list
	mapping
)

// A node is a YAML value with its aliases and merges resolved. A scalar stays
// text until its field says what it is, so that `model: 4.10` keeps its zero.
type node struct {
	kind     nodeKind
	line     int
	text     string
	quoted   bool
	children []child
	weight   int // roughly its size when written out
}

// A child is an item of a list, or an entry of a mapping.
type child struct {
	key   string
	line  int
	value *node
}

func parseYAML(data []byte) (*node, error) {
	if len(data) > maxFileSize {
		return nil, errTooLarge
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	tokens := lexer.Tokenize(text)
	if err := checkShape(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	var root *node
	for _, document := range file.Docs {
		n, err := anchors{}.convert(document.Body)
		switch {
		case err != nil:
			return nil, err
		case n.kind == null:
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts; a file holds one", n.line)
		default:
			root = n
		}
	}
	if root == nil {
		return nil, errors.New("the file is empty")
	}
	return root, nil
}

func checkShape(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return fmt.Errorf("the file has more than %d keys, values and marks", maxTokens)
	}
	brackets := 0
	var indents []int // the columns of the open block lists and mappings
	for i, t := range tokens {
		opener := t
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.MappingValueType:
			if opener = tokens[max(0, i-1)]; len(opener.Value) > maxKeyLength {
				return fmt.Errorf("line %d: a key is longer than %d bytes", t.Position.Line, maxKeyLength)
			}
			fallthrough
		case token.SequenceEntryType, token.MappingKeyType:
			if brackets == 0 {
				outer, _ := slices.BinarySearch(indents, opener.Position.Column)
				indents = append(indents[:outer], opener.Position.Column)
			}
		}
		if brackets+len(indents) > maxDepth {
			return fmt.Errorf("line %d: values are nested more than %d deep", t.Position.Line, maxDepth)
		}
	}
	return nil
}

// syntaxError leaves out the excerpt that the parser adds, which may hold a secret.
func syntaxError(err error, text string) error {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		return fmt.Errorf("not valid YAML: %w", err)
	}
	line, hint := syntax.GetToken().Position.Line, ""
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		switch source := lines[line-1]; {
		case strings.HasPrefix(strings.TrimLeft(source, " "), "\t"):
			hint = " (indent with spaces, not tabs)"
		case strings.Contains(source, "\u00a0"):
			hint = " (the line has a no-break space, as text copied from a web page may; type a plain one)"
		case strings.HasPrefix(source, "```"):
			hint = " (remove the Markdown code fence)"
		case strings.Contains(source, "${"):
			hint = " (inside {} or [], put quotes around ${...})"
		case strings.Count(source, ": ") > 1:
			hint = ` (put quotes around text that contains ": ")`
		default: // a key that ends in one spoils only the next key
			if i := slices.IndexFunc(lines[:line], func(l string) bool { return strings.Contains(l, ":\u00a0") }); i >= 0 {
				hint = fmt.Sprintf(" (line %d has a no-break space after its key; type a plain one)", i+1)
			}
		}
	}
	return fmt.Errorf("line %d: not valid YAML: %.200s%s", line, printable(syntax.GetMessage()), hint)
}

// anchors holds the values named so far. Aliases share them, and only their
// weight adds up, so an alias bomb is refused without being built.
type anchors map[string]*node

func (a anchors) convert(source ast.Node) (*node, error) {
	if source == nil || source.GetToken() == nil {
		return &node{}, nil
	}
	t := source.GetToken()
	n := &node{line: t.Position.Line}
	var err error
	switch source := source.(type) {
	case *ast.NullNode, *ast.DirectiveNode, *ast.CommentGroupNode:
	case *ast.AnchorNode:
		n, err = a.convert(source.Value)
		a[source.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if named, ok := a[name]; ok {
			return named, nil
		}
		return nil, fmt.Errorf("line %d: %.80q names no anchor; put quotes around text that starts with *", n.line, "*"+name)
	case *ast.TagNode:
		if t.Value != "!!str" {
			return nil, fmt.Errorf("line %d: YAML tags are not supported; put quotes around text that has ! in front", n.line)
		}
		if n, err = a.convert(source.Value); err != nil {
			return nil, err
		}
		quoted := *n
		quoted.quoted = true
		return &quoted, nil
	case *ast.MappingKeyNode:
		return a.convert(source.Value)
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, source.Value.Value, true
	case *ast.SequenceNode:
		err = a.fillList(n, source.Values)
	case *ast.MappingNode:
		err = a.fillMapping(n, source.Values)
	case *ast.MappingValueNode:
		err = a.fillMapping(n, []*ast.MappingValueNode{source})
	default:
		n.kind, n.text = scalar, t.Value
		n.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	if err != nil {
		return nil, err
	}
	return n, n.grow(len(n.text))
}

func (a anchors) fillList(n *node, items []ast.Node) error {
	n.kind = list
	for _, item := range items {
		value, err := a.convert(item)
		if err == nil {
			err = n.grow(value.weight)
		}
		if err != nil {
			return err
		}
		n.children = append(n.children, child{line: value.line, value: value})
	}
	return nil
}

func (a anchors) fillMapping(n *node, entries []*ast.MappingValueNode) error {
	n.kind = mapping
	var inherited []child
	seen := map[string]bool{}
	for _, entry := range entries {
		key, err := a.convert(entry.Key)
		if err != nil {
			return err
		}
		value, err := a.convert(entry.Value)
		if err == nil {
			err = n.grow(key.weight + value.weight)
		}
		switch {
		case err != nil:
			return err
		case key.kind != scalar:
			return fmt.Errorf("line %d: a key must be text", key.line)
		case !entry.Key.IsMergeKey():
			seen[key.text] = true
			n.children = append(n.children, child{key.text, key.line, value})
			continue
		}
		sources := []child{{value: value}}
		if value.kind == list {
			sources = value.children
		}
		for _, source := range sources {
			if source.value.kind != mapping {
				return fmt.Errorf("line %d: << merges only mappings", key.line)
			}
			inherited = append(inherited, source.value.children...)
		}
	}
	for _, c := range inherited {
		if !seen[c.key] {
			seen[c.key] = true
			n.children = append(n.children, c)
		}
	}
	return nil
}

func (n *node) grow(weight int) error {
	const overhead = 32 // so that empty values count too
	if n.weight += weight + overhead; n.weight > maxExpanded {
		return fmt.Errorf("line %d: aliases expand the file to more than 4 MiB", n.line)
	}
	return nil
}
