package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/baton/pkg/team"
)

// receiver is a webhook, ready to be posted to.
type receiver struct {
	team.Receiver
	name   string            // for logs, where its URL may not stand
	signer *webhooks.Webhook // nil without a secret
	client *http.Client
}

// Check returns what [Start] would refuse in a resolved team: a secret that is missing or malformed.
func Check(t team.Team) error {
	_, err := receiversOf(t)
	return err
}

func receiversOf(t team.Team) ([]*receiver, error) {
	var receivers []*receiver
	for _, given := range t.Notify {
		address, err := url.Parse(given.URL)
		if err != nil {
			return nil, withoutURL(err)
		}
		r := &receiver{Receiver: given, name: address.Host, client: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: batch, IdleConnTimeout: time.Minute},
			// A redirect leads where no team file has said, and most turn the POST into a GET that seems to succeed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}
		if given.SecretEnv != "" {
			if r.signer, err = signerOf(os.Getenv(given.SecretEnv)); err != nil {
				return nil, fmt.Errorf("team %s cannot sign notices to %s: the variable %s %w", t.Name, r.name, given.SecretEnv, err)
			}
		}
		receivers = append(receivers, r)
	}
	return receivers, nil
}

// signerOf takes a secret in the form of Standard Webhooks, or any other text as the key itself.
func signerOf(secret string) (*webhooks.Webhook, error) {
	secret = strings.TrimSpace(secret)
	key, standard := strings.CutPrefix(secret, "whsec_")
	if key == "" {
		return nil, errors.New("is not set, or holds no key")
	}
	if !standard {
		return webhooks.NewWebhookRaw([]byte(key))
	}
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("starts with whsec_, but does not go on in base64")
	}
	return signer, nil
}

// post sends a notice once. Its error holds neither the URL nor the receiver's words, which may repeat the URL.
func (r *receiver) post(ctx context.Context, id, contentType string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	now := time.Now()
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "Baton")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if r.signer != nil {
		signature, err := r.signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection is used again
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return refusal{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
}

// refusal is an answer other than success.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status))
}

func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
