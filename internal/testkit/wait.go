package testkit

import (
	"context"
	"testing"
	"time"
)

// Patience bounds every wait of a test. A test that passes never comes near it.
const Patience = 90 * time.Second

// Patient returns a context that ends with the test, or after Patience.
func Patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits until a condition holds. It is for what no event announces.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
