package secret

import (
	"regexp"
	"strings"
)

const secretNames = `(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|(?:api|access|private|secret|auth|signing|encryption)[_-]?key|_key|_pass)`

var (
	secretName = regexp.MustCompile(`(?i)` + secretNames + `$`)

	// unmistakable are the shapes of keys that say what they are.
	unmistakable = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)|\b(?:` + strings.Join([]string{
		`sk-(?:ant|proj|or|svcacct)-[\w-]{16,}`, `sk-[A-Za-z0-9]{20,}`, `[sr]k_(?:live|test)_\w{16,}`, `whsec_\w{20,}`,
		`gh[pousr]_\w{20,}`, `github_pat_\w{20,}`, `glpat-[\w-]{20,}`, `(?:npm|hf|gsk)_[A-Za-z0-9]{30,}`, `pypi-[\w-]{50,}`,
		`xox[a-z]-[\w-]{10,}`, `(?:AKIA|ASIA)[A-Z0-9]{16}`, `AIza[\w-]{30,}`, `ya29\.[\w.-]{20,}`, `S[UAO][A-Z2-7]{56}`,
		`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`,
	}, "|") + `)`)

	// inPlaceOfSecret match a lead, and then a value that stands where a secret would.
	inPlaceOfSecret = []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s:/@]*:)([^\s/]+)@`),
		regexp.MustCompile(`(\bcurl\b.*? (?:-u *|--user[ =])["']?[^\s:]*:)([^\s"']+)`),
		regexp.MustCompile(`(\b(?:mysql|mariadb)\w* (?:.*? )?-p["']?|\bsshpass +-p *["']?)([^\s"']+)`),
		regexp.MustCompile(`(?i)(authorization["']?: *["']?\w+ +|bearer +)([\w.~+/=-]{12,})`),
		regexp.MustCompile(`(?i)(` + secretNames + `["']? *[:=] *["'])([^"'\n]+)`),
		regexp.MustCompile(`(?i)(` + secretNames + `(?: *[:=] *| is )|--[\w-]*` + secretNames + ` +)([^\s"',;]*[^\s"',;.])`),
	}
	// reference is a value that says where a secret is: a variable, a placeholder or code.
	reference = regexp.MustCompile(`^[$<{\[%]|^[A-Za-z_.]+[(\[]|^[A-Za-z_]+(\.[A-Za-z_]+)+$|^[A-Z]+(_[A-Z]+)+$|^[a-z]+([_-][a-z]+)+$`)
)

// InEnvironment returns the values of the variables, given as NAME=value, whose names are those of secrets.
func InEnvironment(variables []string) Set {
	var values []string
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && !strings.HasSuffix(name, "PWD") {
			values = append(values, value)
		}
	}
	return Of(values...)
}

// RedactLikely replaces what looks like a secret, for text whose secrets nobody has named. It can miss one.
func RedactLikely(text string) string {
	text = unmistakable.ReplaceAllLiteralString(text, Mark)
	for _, shape := range inPlaceOfSecret {
		text = shape.ReplaceAllStringFunc(text, func(match string) string {
			at := shape.FindStringSubmatchIndex(match)
			lead, value := match[:at[4]], match[at[4]:at[5]]
			// In a URL even a weak password is one.
			if reference.MatchString(value) || Weak(value) && !strings.HasPrefix(lead, "://") {
				return match
			}
			return lead + Mark + match[at[5]:]
		})
	}
	return text
}
