package secret

import (
	"strings"
	"testing"
)

func TestLikelySecretsGoAndOrdinaryTextStays(t *testing.T) {
	random := strings.Repeat("q7Zx", 9)
	for text, want := range map[string]string{
		"use sk-ant-" + random + " here":                    "use [redacted] here",
		"ghp_" + random + ", AKIA" + "Q7ZXQ7ZXQ7ZXQ7ZX":     "[redacted], [redacted]",
		"export DB_PASSWORD=" + random + " && make":         "export DB_PASSWORD=[redacted] && make",
		`{"api_key": "` + random + `"}`:                     `{"api_key": "[redacted]"}`,
		"the password is " + random + ".":                   "the password is [redacted].",
		"deploy --token " + random:                          "deploy --token [redacted]",
		"curl -H 'Authorization: Basic " + random + "'":     "curl -H 'Authorization: Basic [redacted]'",
		"curl -s -u ann:" + random + " shop":                "curl -s -u ann:[redacted] shop",
		"mysql -u ann -p" + random + " shop":                "mysql -u ann -p[redacted] shop",
		"sshpass -p '" + random + "' ssh shop":              "sshpass -p '[redacted]' ssh shop",
		"docker run -u 1000:1000 -p8080:80 shop":            "",
		"postgres://app:pw@db/shop":                         "postgres://app:[redacted]@db/shop",
		"a\n-----BEGIN RSA PRIVATE KEY-----\n" + random:     "a\n[redacted]",
		"TOKEN=$DEPLOY_TOKEN, token = os.getenv('T')":       "",
		"max_tokens: 4096, and the token is expired":        "",
		"sort_key=created_at in task-list-of-the-long-name": "",
		"http://localhost:8080/a@b at commit 5f3c9e1d7a2b":  "",
	} {
		if want == "" {
			want = text
		}
		if got := RedactLikely(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
	got := InEnvironment([]string{"SHOP_API_KEY=" + random, "EDITOR=nano-7x2kq9", "OLDPWD=/gone/4x7"}).Redact(random + " nano-7x2kq9 /gone/4x7")
	if got != "[redacted] nano-7x2kq9 /gone/4x7" {
		t.Errorf("the environment's secrets leave %q", got)
	}
}
