package team

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
)

// version returns a digest of a team file's values, and of the schemas that it names. It is the same on every machine,
// and neither comments, layout nor the order of keys count.
func version(root *node, t Team) string {
	sum := sha256.New()
	root.writeValues(sum)
	for _, a := range t.Agents {
		sum.Write(a.Output)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:4])
}

func (n *node) writeValues(w io.Writer) {
	fmt.Fprintf(w, "%d%q%d", n.kind, n.text, len(n.children))
	// The items of a list have no keys, and so keep their order.
	for _, c := range slices.SortedStableFunc(slices.Values(n.children), func(a, b child) int { return cmp.Compare(a.key, b.key) }) {
		fmt.Fprintf(w, "%q", c.key)
		c.value.writeValues(w)
	}
}
