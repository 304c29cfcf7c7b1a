package acp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
)

// A program that reaches MCP servers only by their standard streams starts this executable as a bridge to its own.
const (
	bridgeArgument      = "baton-tool-bridge"
	bridgeURL           = "BATON_TOOLS_URL"
	bridgeAuthorization = "BATON_TOOLS_AUTHORIZATION"
)

func init() {
	if len(os.Args) != 2 || os.Args[1] != bridgeArgument {
		return
	}
	if err := bridge(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, bridgeArgument+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func bridge(in io.Reader, out io.Writer) error {
	client := &http.Client{Transport: &http.Transport{}} // no proxy
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		request, err := http.NewRequest(http.MethodPost, os.Getenv(bridgeURL), bytes.NewReader(lines.Bytes()))
		if err != nil {
			return err
		}
		request.Header = http.Header{
			"Authorization": {os.Getenv(bridgeAuthorization)}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err == nil && response.Header.Get("Content-Type") == "application/json" {
			_, err = fmt.Fprintf(out, "%s\n", bytes.TrimSpace(body))
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}
