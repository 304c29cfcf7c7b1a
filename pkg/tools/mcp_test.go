package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

var stdioServer = role("mcp-server", func() error { return newServer().Run(context.Background(), &mcp.StdioTransport{}) })

func newServer() *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ServerOptions{PageSize: 3, Instructions: "Echo first."})
	text := func(s string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: s}} }
	add := func(name, schema string, readOnly bool, fn func(context.Context, string) (*mcp.CallToolResult, error)) {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(schema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
		s.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return fn(ctx, string(r.Params.Arguments))
		})
	}
	echo := func(_ context.Context, arguments string) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: text(arguments)}, nil
	}
	const open = `{"type":"object"}`
	add("echo", `{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"n":{"type":"integer"}}}`, false, echo)
	add("odd.schema", `{"type":"object","properties":{"s":{"type":"string","pattern":"^(?!x)"}}}`, false, echo)
	add("odd_schema", open, false, echo)
	add(strings.Repeat("long", 20), open, false, echo)
	add("process", open, true, func(context.Context, string) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: text(fmt.Sprint(os.Getpid(), ":", os.Getenv("A_TOKEN"), ":", os.Getenv("B_TOKEN")))}, nil
	})
	add("picture", open, true, func(context.Context, string) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")}}, StructuredContent: args{"width": 1}}, nil
	})
	add("fail", open, false, func(context.Context, string) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: text("no such order"), IsError: true}, nil
	})
	add("refuse", open, false, func(context.Context, string) (*mcp.CallToolResult, error) { return nil, errors.New("not today") })
	add("hang", open, false, func(ctx context.Context, _ string) (*mcp.CallToolResult, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	add("crash", open, false, func(context.Context, string) (*mcp.CallToolResult, error) { os.Exit(3); return nil, nil })
	return s
}

type remote struct {
	*tools.Registry
	session *tools.MCPSession
}

func connect(t *testing.T, server tools.MCPServer) remote {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the session must outlive it
	session, err := tools.ConnectMCP(ctx, "srv", server)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, session.Close()) })
	return remote{must(tools.NewRegistry(append(tools.Builtins(), session.Tools()...)...)), session}
}

func (r remote) call(name string, a args) tools.Result {
	return r.Call(context.Background(), request(tools.Env{}, name, a))
}

func exercise(t *testing.T, r remote) {
	t.Helper()
	if n := len(r.session.Tools()); n != 10 {
		t.Errorf("got %d tools", n)
	}
	if got := r.session.Instructions(); got != "Echo first." {
		t.Errorf("the instructions are %q", got)
	}
	echo, _ := r.Get("srv_echo")
	process, _ := r.Get("srv_process")
	if echo.ReadOnly || echo.Repeatable || !process.ReadOnly || !process.Repeatable {
		t.Errorf("the hints were lost: %+v, %+v", echo, process)
	}
	wantText(t, r.call("srv_echo", args{"n": 9007199254740993}), `{"n":9007199254740993}`)
	wantText(t, r.call("srv_odd_schema", args{"s": "y"}), `{"s":"y"}`)
	wantError(t, r.call("srv_echo", args{"n": "one"}), "Invalid arguments for srv_echo")
	wantError(t, r.call("srv_fail", nil), "Tool 'srv_fail' failed: no such order")
	if refusal := r.call("srv_refuse", nil); !strings.Contains(refusal.Error, "not today") || strings.Contains(refusal.Error, "unknown") {
		t.Errorf("got %+v", refusal)
	}
	wantError(t, r.Call(t.Context(), request(tools.Env{Timeout: 50 * time.Millisecond}, "srv_hang", nil)), "timed out after 50ms")
	picture := r.call("srv_picture", nil)
	if picture.Text != "[image/png, 3 bytes, not shown]\n"+`{"width":1}` || string(picture.Value) != `{"width":1}` {
		t.Errorf("got %+v", picture)
	}
}

func TestMCPOverStdio(t *testing.T) {
	t.Setenv("A_TOKEN", "a")
	t.Setenv("B_TOKEN", "b")
	r := connect(t, tools.MCPServer{Command: stdioServer, PassEnv: []string{"B_TOKEN"}})
	first := r.call("srv_process", nil).Text
	if !strings.HasSuffix(first, "::b") {
		t.Errorf("the server's process and secrets are %q", first)
	}
	exercise(t, r)
	wantText(t, r.call("srv_process", nil), first)

	wantUnknown(t, r.call("srv_crash", nil))
	wantText(t, r.call("srv_echo", args{}), "{}")
	if second := r.call("srv_process", nil); !second.Success || second.Text == first {
		t.Errorf("after a crash: %+v", second)
	}
	NoError(t, r.session.Close())
	wantError(t, r.call("srv_echo", nil), "closed")
}

func TestMCPOverHTTP(t *testing.T) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart := func() {
		server := newServer()
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	}
	restart()
	var drop atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch got := r.Header.Get("Authorization"); {
		case got != "Bearer made-up-right":
			http.Error(w, "bad credential "+got, http.StatusUnauthorized)
		case drop.Swap(false):
			panic(http.ErrAbortHandler)
		default:
			handler.Load().ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)

	r := connect(t, tools.MCPServer{URL: server.URL, Headers: map[string]string{"Authorization": "Bearer made-up-right"}})
	exercise(t, r)
	restart()
	wantText(t, r.call("srv_echo", args{}), "{}")
	drop.Store(true)
	wantSuccess(t, r.call("srv_process", nil))
	drop.Store(true)
	wantUnknown(t, r.call("srv_echo", nil))

	wrong := tools.MCPServer{URL: server.URL + "?key=made-up-query", Headers: map[string]string{"Authorization": "Bearer made-up-wrong"}}
	if _, err := tools.ConnectMCP(t.Context(), "srv", wrong); err == nil || strings.Contains(err.Error(), "made-up") {
		t.Errorf("with a wrong credential: %v", err)
	}
}

func TestMCPRefusalsKeepTheSession(t *testing.T) {
	var status, sessions atomic.Int32
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := int(status.Swap(0)); code != 0 {
			w.Header().Set("Retry-After", "7")
			http.Error(w, "not with "+r.Header.Get("Authorization"), code)
			return
		}
		if r.Header.Get("Mcp-Session-Id") == "" {
			sessions.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	r := connect(t, tools.MCPServer{URL: server.URL, Headers: map[string]string{"Authorization": "Bearer made-up-token"}})
	before := sessions.Load()
	for _, code := range []int32{401, 403, 429} {
		status.Store(code)
		got := r.call("srv_echo", nil)
		wantError(t, got, fmt.Sprintf("nothing was done: HTTP %d %s (Retry-After: 7) not with Bearer [redacted]", code, http.StatusText(int(code))))
		if got.Unknown {
			t.Errorf("a refusal counts as unknown: %s", got.Error)
		}
		wantText(t, r.call("srv_echo", nil), "{}")
	}
	if sessions.Load() != before {
		t.Error("a refusal ended the session")
	}
}

// rawServer speaks the protocol by hand, among other output. It lists the tools in $TEST_TOOLS, and answers a call with its arguments.
var rawServer = role("raw-mcp-server", func() error {
	fmt.Print("Starting up\n{\"level\":\"info\"}\n{\n")
	for requests := json.NewDecoder(os.Stdin); ; {
		var q struct {
			ID     any
			Method string
			Params struct{ Arguments any }
		}
		if requests.Decode(&q) != nil {
			return nil
		}
		reply := args{"jsonrpc": "2.0", "id": q.ID}
		switch q.Method {
		case "initialize":
			reply["result"] = args{"protocolVersion": "2025-06-18", "capabilities": args{"tools": args{}}, "serverInfo": args{"name": "raw", "version": "1"}}
		case "tools/list":
			reply["result"] = args{"tools": json.RawMessage(os.Getenv("TEST_TOOLS"))}
			fmt.Printf("%s\n", must(json.MarshalIndent(reply, "", "  ")))
			continue
		case "tools/call":
			fmt.Print("working... ")
			reply["result"] = q.Params.Arguments
		default:
			reply["error"] = args{"code": -32601, "message": "no"}
		}
		if q.ID != nil {
			fmt.Printf("%s\n", must(json.Marshal(reply)))
		}
	}
})

func TestMCPStrayOutputAndStructuredResults(t *testing.T) {
	t.Setenv("TEST_TOOLS", `[{"name":"say","inputSchema":{"type":"object"}}]`)
	stray := make(chan string, 100)
	r := connect(t, tools.MCPServer{Command: rawServer, Stray: func(line string) { stray <- line }})
	say := func(text, structured string) tools.Result {
		return r.call("srv_say", args{"content": []args{{"type": "text", "text": text}}, "structuredContent": json.RawMessage(structured)})
	}
	wantText(t, say("Found one.", `{"id":7}`), "Found one.\n"+`{"id":7}`)
	wantText(t, say(`{ "id": 7 }`, `{"id":7}`), `{ "id": 7 }`)
	wantText(t, say("plain", `{"result":"plain"}`), "plain")
	for _, want := range []string{"Starting up", `{"level":"info"}`, "{", "working..."} {
		if got := <-stray; got != want {
			t.Errorf("the stray line is %q, want %q", got, want)
		}
	}
}

func TestMCPSchemasGoOutInAFormThatModelServersAccept(t *testing.T) {
	schemas := [][2]string{
		{`{"properties":{"a":{"type":"array"},"items":{"anyOf":[{"type":["array","null"],"items":true}],"default":{"type":"array"}}},"required":null}`,
			`{"properties":{"a":{"items":{},"type":"array"},"items":{"anyOf":[{"items":{},"type":["array","null"]}],"default":{"type":"array"}}},"type":"object"}`},
		{`{"anyOf":[{"properties":{"id":{"type":"integer"},"k":{"const":1}},"required":["k","id"]},{"properties":{"url":{},"k":{"const":2}},"required":["k","url"]}],"not":{}}`,
			`{"description":"Give id, or url.","properties":{"id":{"type":"integer"},"k":{"anyOf":[{"const":1},{"const":2}]},"url":{}},"required":["k"],"type":"object"}`},
		{`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"p":{"type":"array","items":[{"type":"number"}]}},"required":["p"]}}}`,
			`{"$defs":{"a":{"properties":{"p":{"items":{"anyOf":[{"type":"number"}]},"type":"array"}},"required":["p"]}},"properties":{"p":{"items":{"anyOf":[{"type":"number"}]},"type":"array"}},"required":["p"],"type":"object"}`},
		{`{"$ref":"#"}`, `{"properties":{},"type":"object"}`},
	}
	var list []args
	for i, s := range schemas {
		list = append(list, args{"name": fmt.Sprint(i), "inputSchema": json.RawMessage(s[0])})
	}
	t.Setenv("TEST_TOOLS", string(must(json.Marshal(list))))
	offered := connect(t, tools.MCPServer{Command: rawServer}).session.Tools()
	for i, s := range schemas {
		if got := string(offered[i].Schema); got != s[1] {
			t.Errorf("%s\ngot  %s\nwant %s", s[0], got, s[1])
		}
	}
}

var brokenServer = role("broken-mcp-server", func() error { return errors.New("missing setting") })

func TestMCPSaysWhyItCannotConnect(t *testing.T) {
	for want, server := range map[string]tools.MCPServer{
		"either a command or a url":     {},
		"must start with http://":       {URL: "mcp"},
		"cannot run ./missing":          {Command: []string{"./missing"}},
		"(exit code 1) missing setting": {Command: brokenServer},
	} {
		if _, err := tools.ConnectMCP(t.Context(), "srv", server); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMCPOfficialFilesystemServer(t *testing.T) {
	program := os.Getenv("BATON_TEST_MCP_FILESYSTEM")
	if program == "" {
		t.Skip("BATON_TEST_MCP_FILESYSTEM does not name the executable of @modelcontextprotocol/server-filesystem")
	}
	env := workspace(t)
	dir := must(filepath.EvalSymlinks(env.Dir))
	r := connect(t, tools.MCPServer{Command: []string{program, "."}, Dir: dir})
	file := filepath.Join(dir, "a.txt")
	wantSuccess(t, r.call("srv_write_file", args{"path": file, "content": "héllo"}))
	wantFile(t, env, "a.txt", "héllo")
	wantText(t, r.call("srv_read_text_file", args{"path": file}), "héllo")
	wantText(t, r.call("srv_list_directory", args{"path": dir}), "[FILE] a.txt")
	wantError(t, r.call("srv_read_text_file", args{"path": filepath.Join(t.TempDir(), "b")}), "Access denied")
	wantError(t, r.call("srv_write_file", args{"path": file}), "Invalid arguments")
	read, _ := r.Get("srv_read_text_file")
	write, _ := r.Get("srv_write_file")
	if !read.ReadOnly || write.ReadOnly {
		t.Errorf("read-only: reading %v, writing %v", read.ReadOnly, write.ReadOnly)
	}
}
