package mcpserver_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/baton"
	"example.com/baton/cmd/internal/mcpserver"
	. "example.com/baton/internal/testkit"
)

// repository is a workspace on the branch feature/x, which has no commits yet.
type repository struct {
	t   *testing.T
	ctx context.Context
	dir string
}

func newRepository(t *testing.T) repository {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	t.Cleanup(cancel)
	r := repository{t, ctx, t.TempDir()}
	r.write(".git/HEAD", "ref: refs/heads/feature/x\n")
	return r
}

func (r repository) write(name, content string) string {
	r.t.Helper()
	return WriteFile(r.t, r.dir, name, content)
}

func (r repository) connect() *baton.Client {
	c, err := baton.Connect(r.ctx, baton.Options{DataDir: filepath.Join(r.dir, ".baton"), SyncInterval: true})
	NoError(r.t, err)
	r.t.Cleanup(c.Close)
	return c
}

// assistant is an MCP client.
type assistant struct {
	repository
	*mcp.ClientSession
}

func (r repository) join(name string, transport mcp.Transport) assistant {
	r.t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: name, Version: "1"}, nil).Connect(r.ctx, transport, nil)
	NoError(r.t, err)
	r.t.Cleanup(func() { _ = session.Close() })
	return assistant{r, session}
}

// inProcess returns an assistant whose server runs in the test.
func (r repository) inProcess(name string) assistant {
	c, done := r.connect(), make(chan error, 1)
	near, far := mcp.NewInMemoryTransports()
	go func() { done <- mcpserver.Serve(r.ctx, c, mcpserver.Options{Workspace: r.dir}, far) }()
	r.t.Cleanup(func() { NoError(r.t, <-done) })
	return r.join(name, near)
}

func (a assistant) try(tool, arguments string) (text string, ok bool) {
	result, err := a.CallTool(a.ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Errorf("%s: %v", tool, err)
		return "", false
	}
	return result.Content[0].(*mcp.TextContent).Text, !result.IsError
}

// call needs a tool to succeed, with all of want in its result.
func (a assistant) call(tool, arguments string, want ...string) string {
	a.t.Helper()
	text, ok := a.try(tool, arguments)
	if !ok {
		a.t.Errorf("%s %.200s failed: %s", tool, arguments, text)
	}
	Contains(a.t, text, want...)
	return text
}

func (a assistant) refused(tool, arguments string, want ...string) {
	a.t.Helper()
	text, ok := a.try(tool, arguments)
	if ok {
		a.t.Errorf("%s %.200s succeeded: %s", tool, arguments, text)
	}
	Contains(a.t, text, want...)
}
