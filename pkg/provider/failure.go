package provider

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/baton/internal/quota"
)

// failureKind says what to do about a request that failed.
type failureKind int

const (
	transient   failureKind = iota + 1 // wait and try again
	unreachable                        // the same, with less patience
	timedOut                           // the same, and each try is costly
	refused                            // only another model can help
	badKey                             // nothing on this server can help
	overflow                           // the conversation must shrink
	badCall                            // the server could not parse the model's tool call
)

// failure is a request that failed.
type failure struct {
	kind    failureKind
	status  int           // 0 if there was no response, or a 200 that gives no better one
	message string        // for people
	hint    string        // what they can do about it
	body    string        // in lower case, to match against; never shown
	wait    time.Duration // what the server asked for
	asked   bool          // whether it asked
	spent   bool          // the account may ask no more, for now or until somebody pays
}

func (f *failure) Error() string {
	text := f.message
	if f.status != 0 {
		text = fmt.Sprintf("HTTP %d: %s", f.status, cmp.Or(text, http.StatusText(f.status)))
	}
	if f.hint != "" {
		text += " (" + f.hint + ")"
	}
	return text
}

// atLimit reports whether a failure that retries have not mended is a spent limit, and when that lifts, if it says.
func (f *failure) atLimit(now time.Time) (until time.Time, limited bool) {
	switch {
	case !f.spent && f.status != http.StatusTooManyRequests:
		return time.Time{}, false
	case f.wait > lastResort.waits:
		return now.Add(f.wait), true
	case f.spent:
		return quota.Lifts(f.message+"\n"+f.body, now), true
	}
	return time.Time{}, true
}

func networkFailure(err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the URL, query and all
	}
	f := &failure{kind: unreachable, message: err.Error(), hint: "is the server running, and base_url right?"}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		f.kind = refused
	}
	return f
}

// failureIn returns the failure in a response's body or in one of its events,
// which may still need classifying, or nil. A status of 200 does not rule one out.
func failureIn(r *http.Response, body []byte) *failure {
	class := r.StatusCode / 100
	if class == 2 && !bytes.Contains(body, []byte(`"error"`)) {
		return nil
	}
	body = bytes.TrimSpace(body)
	message, code, found := errorIn(body)
	f := &failure{status: r.StatusCode, message: message}
	switch {
	case class == 3:
		f.message, f.hint = "redirected to "+r.Header.Get("Location"), "set base_url to the final address"
	case class != 2 && !found:
		f.message = string(body)
	case class == 2 && found:
		f.status = code
	case class == 2:
		return nil
	}
	f.body = strings.ToLower(clip(f.message, 4<<10) + "\n" + string(body[:min(len(body), 16<<10)]))
	f.wait, f.asked = retryAfter(r.Header, f.body)
	return f
}

// errorIn finds an error in any of the shapes that servers use: an object or a
// string under "error", on a choice or a response, flat, or wrapped in an array. status is
// the HTTP status that the error names, if it does.
func errorIn(body []byte) (message string, status int, found bool) {
	var wrapped []json.RawMessage
	if bytes.HasPrefix(body, []byte("[")) && json.Unmarshal(body, &wrapped) == nil && len(wrapped) > 0 {
		body = wrapped[0]
	}
	var outer struct {
		Object, Type string
		Error        any
		Choices      []struct{ Error any }
		Response     struct{ Error any }
	}
	_ = json.Unmarshal(body, &outer) // take whichever fields have the expected type
	switch {
	case outer.Error == nil && len(outer.Choices) > 0:
		outer.Error = outer.Choices[0].Error
	case outer.Error == nil && (outer.Object == "error" || outer.Type == "error"):
		_ = json.Unmarshal(body, &outer.Error)
	case outer.Error == nil:
		outer.Error = outer.Response.Error
	}
	switch e := outer.Error.(type) {
	case string:
		return e, 0, e != ""
	case map[string]any:
		message, _ = e["message"].(string)
		if code, _ := strconv.Atoi(fmt.Sprint(e["code"])); code >= 400 && code < 600 {
			status = code
		}
		return cmp.Or(message, string(jsonText(e))) + innerError(e), status, len(e) > 0
	}
	return "", 0, false
}

// innerError returns what the provider behind a gateway said, to follow the gateway's own words.
func innerError(outer map[string]any) string {
	metadata, _ := outer["metadata"].(map[string]any)
	raw, isText := metadata["raw"].(string)
	if metadata["raw"] == nil {
		return ""
	} else if !isText {
		raw = string(jsonText(metadata["raw"]))
	}
	message, _, _ := errorIn([]byte(raw))
	if name, _ := metadata["provider_name"].(string); name != "" {
		return ": " + name + ": " + cmp.Or(message, raw)
	}
	return ": " + cmp.Or(message, raw)
}

var retryDelay = regexp.MustCompile(`"retrydelay":\s*"([\d.]+)s"`)

// retryAfter reads how long the server wants to be left alone.
func retryAfter(h http.Header, body string) (wait time.Duration, asked bool) {
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0), true
	}
	for _, given := range []struct {
		number string
		unit   time.Duration
	}{
		{h.Get("Retry-After-Ms"), time.Millisecond},
		{h.Get("Retry-After"), time.Second},
		{firstGroup(retryDelay, body), time.Second},
	} {
		if n, err := strconv.ParseFloat(given.number, 64); err == nil && n >= 0 {
			return time.Duration(min(n, 1e8) * float64(given.unit)), true
		}
	}
	return 0, false
}

// Status codes do not tell these cases apart, so the words must.
var (
	saysOverflow = regexp.MustCompile(`context_length_exceeded|exceed_context_size|maximum context length|prompt is too long` +
		`|input token count.*exceeds the maximum|reduce the length of the messages|exceeds? (the )?(available |model's )?context` +
		`|context (length|size|window) (has been |was |is )?exceeded|longer than the maximum model length` +
		`|greater than the context length|n_keep.{0,20}>=? ?n_ctx|trying to keep the first \d+ tokens|maximum prompt length is` +
		`|too large for model with \d+|input is too long|request_too_large`)
	// saysCapped is a limit on tokens a minute that this request alone exceeds, so waiting cannot help.
	saysCapped = regexp.MustCompile(`request too large.*\blimit:? [1-9]`)
	saysSpent  = regexp.MustCompile(`insufficient_quota|credit_balance_exhausted|credit balance is too low|insufficient balance` +
		`|spend(ing)?[ _]limit|billing_hard_limit|usage[ _]limit|"quotaid":\s*"[^"]*perday`)
	saysBadKey  = regexp.MustCompile(`invalid_api_key|api_key_invalid|api key not valid`)
	saysNoTools = regexp.MustCompile(`does not support tools|requires --jinja|--enable-auto-tool-choice|support tool use`)
	saysBadCall = regexp.MustCompile(`tool_use_failed|error parsing tool call|failed to parse input at pos`)
	saysFutile  = regexp.MustCompile(`request too large|content_filter|failed to parse tool call arguments|jinja exception` +
		`|requires more system memory|model_not_found|tools with stream|\bstream\w*.{0,30}(not (supported|implemented)|unsupported)`)
)

// classify sets the kind and the hint, unless the kind is known already.
// capsSilently is for servers whose 429 is a spend cap unless it names a wait.
func (f *failure) classify(capsSilently bool) {
	limited := f.status == http.StatusTooManyRequests
	switch {
	case f.kind != 0:
	case saysBadCall.MatchString(f.body): // first, since the body quotes what the model wrote
		f.kind = badCall
	case f.status == http.StatusUnauthorized || saysBadKey.MatchString(f.body):
		f.kind, f.hint = badKey, "check the API key"
	case saysSpent.MatchString(f.body) || !f.asked && (f.status == http.StatusPaymentRequired || limited && capsSilently):
		f.kind, f.spent, f.hint = refused, true, "the account's quota or credit is spent"
	case saysOverflow.MatchString(f.body) && !limited,
		saysCapped.MatchString(f.body) && !strings.Contains(f.body, "output tokens per"):
		f.kind = overflow
	case saysNoTools.MatchString(f.body):
		f.kind, f.hint = refused, jsonModeHint
	case f.status == http.StatusNotFound:
		f.kind, f.hint = refused, "check model and base_url"
	case saysFutile.MatchString(f.body), f.status == http.StatusNotImplemented,
		f.status == 0 && strings.Contains(f.body, "invalid_request"):
		f.kind = refused
	case limited, f.status == 0, f.status >= 500,
		f.status == http.StatusPaymentRequired, f.status == http.StatusRequestTimeout, f.status == http.StatusConflict:
		f.kind = transient
	default:
		f.kind = refused
	}
}

var (
	overflowTokens = regexp.MustCompile(`(?:"n_prompt_tokens":\s*|resulted in |requested:? (?:about )?|too long: |token count \(|request has ` +
		`|(?:request|prompt) contains |n_keep[ :(]+|keep the first |context limit: )(\d+(?:,\d{3})*)`)
	overflowWindow = regexp.MustCompile(`(?:"n_ctx":\s*|(?:context|prompt) length (?:is|of) (?:only )?|(?:tokens|\+ \d+) > |tokens allowed \(?|(?:limit|length) of ` +
		`|n_ctx[ :(]+|too large.*?\blimit:? |for model with )(\d+(?:,\d{3})*)`)
)

// overflowError reads the sizes out of a failure of kind overflow.
func (f *failure) overflowError() *OverflowError {
	size := func(pattern *regexp.Regexp) int {
		n, _ := strconv.Atoi(strings.ReplaceAll(firstGroup(pattern, f.body), ",", ""))
		return n
	}
	return &OverflowError{Tokens: size(overflowTokens), Window: size(overflowWindow), Message: f.message}
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
