// Package chaos tests Baton's guarantees under faults. It has only tests, and they need Linux.
//
// The test binary runs itself again as each worker, coordinator and NATS server,
// and then kills, pauses and cuts off those processes while runs are under way.
// The processes note what they do in a ledger outside the bus: each effect, each
// model call, each acknowledged append. In the end the ledger and the log must agree.
//
//	BATON_TEST_CHAOS=short go test -v ./internal/chaos
//	BATON_TEST_CHAOS=long go test -v -timeout 1h ./internal/chaos
//
// BATON_TEST_SEED repeats the schedule of faults that a run printed.
package chaos
