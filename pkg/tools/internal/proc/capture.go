package proc

import (
	"fmt"
	"sync"
)

// A Capture keeps output up to a limit. Of more, it keeps the head and the tail.
type Capture struct {
	mu         sync.Mutex
	half       int
	head, tail []byte
	total      int64
}

// NewCapture returns a Capture that keeps limit bytes.
func NewCapture(limit int) *Capture { return &Capture{half: limit / 2} }

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	n := min(len(p), c.half-len(c.head))
	c.head = append(c.head, p[:n]...)
	if c.tail = append(c.tail, p[n:]...); len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(p), nil
}

// String returns what was kept, with a note in place of what was not.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	tail := c.tail[max(0, len(c.tail)-c.half):]
	if lost := c.total - int64(len(c.head)+len(tail)); lost > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, lost, tail)
	}
	return string(c.head) + string(tail)
}
