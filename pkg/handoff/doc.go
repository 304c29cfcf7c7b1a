// Package handoff defines the state that one agent passes to the next.
//
// A [State] is a ledger. An agent gives only what is new, as an [Update], and
// [State.Merge] adds it, so nothing depends on a model repeating what it was
// told. An item leaves only when it is retired, with a reason.
//
// A [View] is the part of a state that one prompt shows. It shortens the
// prompt, never the record: it counts what it left out, and [State.Recall]
// finds that again.
//
// A state has three written forms: JSON, a Markdown document and HandoffKit's
// JSON. [Parse] reads all three, and also the handoff notes that people write
// by hand. [Check] scores how well a state serves its receiver.
//
// JSON goes through JSON v2. States are read from its tokens and not through its
// mapping to structs, which stops at the first value of a wrong type: [Parse] has
// to name every fault, and keep the items around it.
//
// The package does no I/O and reads no clock. States are values: no method
// changes its receiver or writes to a slice that another state may share.
package handoff
