package proc

import (
	"fmt"
	"testing"
)

func TestCaptureKeepsHeadAndTail(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyz"
	for n := range len(text) + 1 {
		want := text[:n]
		if n > 8 {
			want = fmt.Sprintf("abcd\n[%d bytes left out]\n%s", n-8, text[n-4:n])
		}
		for chunk := 1; chunk <= n; chunk++ {
			c := NewCapture(8)
			for i := 0; i < n; i += chunk {
				_, _ = c.Write([]byte(text[i:min(n, i+chunk)]))
			}
			if got := c.String(); got != want {
				t.Fatalf("%d bytes in chunks of %d: got %q, want %q", n, chunk, got, want)
			}
		}
	}
}
