package systems

import (
	"strings"
	"testing"
)

func TestAnOvertakenRunIsNotInOrder(t *testing.T) {
	waited := strings.Fields("a b c d")
	for ended, want := range map[string]float64{"x a b c d": 100, "x b a c d": 75, "x d a b c": 25} {
		if got := percentInOrder(waited, strings.Fields(ended)); got != want {
			t.Errorf("%s: got %v, want %v", ended, got, want)
		}
	}
}
