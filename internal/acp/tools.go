package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"os"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolServer is the MCP server of one program. It listens on loopback, for a token that ends with it, and only passes calls on.
type toolServer struct {
	http               *http.Server
	url, authorization string
}

func (p *Program) serveTools() (*toolServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	protocol := mcp.NewServer(&mcp.Implementation{Name: p.config.Server, Version: "1"}, nil)
	for _, tool := range p.config.Tools {
		protocol.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters}, p.request)
	}
	serve := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return protocol }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	s := &toolServer{url: "http://" + listener.Addr().String() + "/mcp", authorization: "Bearer " + rand.Text()}
	s.http = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.authorization)) != 1 {
			http.Error(w, "this server needs its turn's token", http.StatusUnauthorized)
			return
		}
		serve.ServeHTTP(w, r)
	})}
	p.running.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

func (s *toolServer) close() { _ = s.http.Close() }

// entry tells a program how to reach the server.
func (s *toolServer) entry(name string, speaksHTTP bool) (sdk.McpServer, error) {
	if speaksHTTP {
		headers := []sdk.HttpHeader{{Name: "Authorization", Value: s.authorization}}
		return sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: name, Url: s.url, Headers: headers}}, nil
	}
	self, err := os.Executable()
	env := []sdk.EnvVariable{{Name: bridgeURL, Value: s.url}, {Name: bridgeAuthorization, Value: s.authorization}}
	return sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: name, Command: self, Args: []string{bridgeArgument}, Env: env}}, err
}

func (p *Program) request(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	// The call comes by another way than the program's other news, and should not overtake it.
	select {
	case <-p.heralds:
	case <-time.After(time.Second):
	}
	answer := make(chan *mcp.CallToolResult, 1)
	p.inbox.put(Request{Name: r.Params.Name, Arguments: cmp.Or(string(r.Params.Arguments), "{}"), Answer: func(text string, failed bool) {
		answer <- &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}
	}})
	select {
	case result := <-answer:
		return result, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.life.Done():
		return nil, p.life.Err()
	}
}
