// Package kvstate keeps what agents share outside the log: leases on paths,
// a run's shared state, the presence of workers, and agents' memories. All of
// it lives in NATS key-value buckets, which the caller creates from [Buckets].
//
// # Who may write a path
//
// Two things decide. [Rules] is the standing arrangement of a team: who owns
// which patterns, and which conflict zones exist. It is pure. A [Lease] is a
// passing claim on patterns, and holds across all runs in a workspace.
//
// # Leases
//
// Overlap is a relation between patterns, so it cannot be decided key by key.
// Each workspace therefore has one record that lists every holder, and each
// change is a compare-and-set of that record. Acquisition is all or nothing,
// so nobody waits while holding a part of what it asked for.
//
// A lease is in one of three states. It is live for its TTL after each
// [Store.Acquire] or [Store.Renew]. It has then lapsed: anybody may take its
// paths, and if nobody does, the next renewal makes it live again. It has
// ended once it was released, taken, or replaced by a higher token of the same
// holder; an ended lease answers [ErrLeaseLost].
//
// The record also holds a queue: see [Store.Queue]. It decides who goes next,
// and never who may write, so a process that ignores it harms only the order.
//
// Every time is read from the server that leads the bucket, so workers' clocks
// need not agree. If the lead passes to a server whose clock differs, leases
// lapse that much earlier or later, but no path gets two holders.
//
// A holder calls [Store.CheckWrite] before each write. The file system knows
// nothing of tokens, so a holder that is suspended between that check and its
// write can still land that one write late.
//
// # Reads and writes
//
// Reads go to the bucket's leader, because a replica can miss the caller's own
// write. Requests that time out, or meet an election, are repeated for up to
// twenty seconds. A write that returns an I/O error may still have been
// stored; every method is safe to call again. While a bucket is missing, the
// error wraps [jetstream.ErrBucketNotFound].
package kvstate
