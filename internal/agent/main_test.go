package agent_test

import (
	"testing"

	"go.uber.org/goleak"
)

// Every test closes its clients and stops its daemons, so whatever still runs in the end was leaked.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
