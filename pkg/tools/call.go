package tools

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// MaxOutput is the most bytes that a built-in tool reads from a file, or keeps
// of each of a command's two output streams.
//
// Deprecated: Only Baton's runtime needs this.
const MaxOutput = 32 << 20

// A Call asks for one run of a tool.
type Call struct {
	ID        string
	Name      string
	Arguments json.RawMessage // a JSON object; empty means {}
	// NeedsApproval makes the call fail with the error "approval_required".
	NeedsApproval bool
	// Deprecated: Only Baton's runtime needs this.
	Env Env
}

// Env is the place where a call runs, and the rules that hold there.
//
// Deprecated: Only Baton's runtime needs this.
type Env struct {
	// Dir is the workspace. Empty means the current folder.
	Dir string
	// Hidden lists folders that no tool may see. Dir itself may lie below one.
	Hidden []string

	Sandbox SandboxMode
	// Caches lists folders that sandboxed commands may write, besides Go's.
	Caches []string
	// AllowCommands lists exceptions to the guard; see [CheckCommand].
	AllowCommands []string
	// PassEnv names variables that commands get although they hold secrets.
	PassEnv []string
	// Secrets lists values to keep out of commands' environments and of results.
	// A weak one, such as a plain word, is left in results.
	Secrets []string
	// Timeout limits one call. Zero means no limit.
	Timeout time.Duration
	// Fits reports whether the caller can show a result whole. A read ends at the
	// last line that fits. Nil means that everything does.
	Fits func(text string) bool

	// Seen gathers [Effects.Seen] of the caller's earlier calls. A file that has
	// changed since may not be overwritten or edited until it is read again.
	Seen map[string]string
	// Policy says which paths may be written. Nil means all.
	Policy Policy

	// Lease, if positive, ends a command once this process has not seen Alive
	// return true for that long, even because it is stopped. A nil Alive counts
	// as true. Commands always end when this process dies.
	Lease time.Duration
	Alive func() bool
}

// SandboxMode says whether commands run in the sandbox.
//
// Deprecated: Only Baton's runtime needs this.
type SandboxMode string

// The sandbox modes. The empty mode is SandboxAuto.
//
// Deprecated: Only Baton's runtime needs this.
const (
	SandboxAuto     SandboxMode = "auto"     // use it if [SandboxAvailable]
	SandboxRequired SandboxMode = "required" // run nothing without it
	SandboxOff      SandboxMode = "off"
)

// A Policy decides who writes where.
//
// Deprecated: Only Baton's runtime needs this.
type Policy interface {
	// CheckWrite is called just before a file tool writes. The path is clean,
	// relative to the workspace, in slash form and free of symbolic links.
	CheckWrite(ctx context.Context, path string, appending bool) error
	// Protected returns doublestar patterns for what sandboxed commands may not
	// write, and the exceptions within them. One that matches a folder covers
	// all below it.
	Protected(ctx context.Context) (readOnly, except []string, err error)
}

// A Result is the answer to a call.
type Result struct {
	Name    string
	CallID  string
	Success bool
	// Unknown is set on a failed call that was cut off, and may or may not have had its effect.
	Unknown bool
	// Text is the whole result as a model should read it. After a failure it is
	// whatever output there was.
	Text  string
	Error string
	// Value is the structured result, or nil when Text is the result.
	Value json.RawMessage
	// Deprecated: Only Baton's runtime needs this.
	Effects Effects
}

// Effects is what a call learned of the workspace and did to it. Paths have
// the form that [Policy] describes.
//
// Deprecated: Only Baton's runtime needs this.
type Effects struct {
	// Seen has the SHA-256, in hex, of each file whose content the caller now knows.
	// If it knows only a part, a slash and the number of lines that it has from the start follow.
	Seen    map[string]string
	Wrote   []string
	Command *CommandRun
}

// A CommandRun records one command. ExitCode is 128 plus the signal's number
// if a signal ended it, and -1 if it was cut off.
//
// Deprecated: Only Baton's runtime needs this.
type CommandRun struct {
	Command  string `json:"command"`
	Cwd      string `json:"cwd"` // relative to the workspace
	ExitCode int    `json:"returncode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

const (
	approvalRequired = "approval_required"
	blockedPrefix    = "unsafe command blocked: "
)

// MarshalJSON writes the fields of HandoffKit's ToolResult.
func (r Result) MarshalJSON() ([]byte, error) {
	out := struct {
		Name     string          `json:"tool_name"`
		Success  bool            `json:"success"`
		Result   any             `json:"result"`
		Error    *string         `json:"error"`
		CallID   string          `json:"call_id"`
		Metadata map[string]bool `json:"metadata"`
	}{Name: r.Name, Success: r.Success, CallID: r.CallID, Metadata: map[string]bool{}}
	if r.Value != nil {
		out.Result = r.Value
	} else if r.Success || r.Text != "" {
		out.Result = r.Text
	}
	if !r.Success {
		out.Error = &r.Error
	}
	if r.Error == approvalRequired {
		out.Metadata[approvalRequired] = true
	} else if strings.HasPrefix(r.Error, blockedPrefix) {
		out.Metadata["unsafe"] = true
	} else if r.Unknown {
		out.Metadata["outcome_unknown"] = true
	}
	return encode(out)
}
