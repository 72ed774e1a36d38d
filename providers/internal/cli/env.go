package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	reference  = regexp.MustCompile(`^\$\{(\w+)\}$`)
	secretName = regexp.MustCompile(`(?i)key|token|secret|password|headers`)
	// looksLikeKey finds those that only the CLI knows: by the vendors' prefix, or
	// in a URL's query.
	looksLikeKey = regexp.MustCompile(`\bsk-[\w-]{8,}|(https?://[^\s?]+\?)\S+`)
)

// shortestSecret keeps a value such as "1" from being blanked in every message.
const shortestSecret = 8

func resolveEnv(written map[string]string) (map[string]string, error) {
	env := make(map[string]string, len(written))
	for name, value := range written {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, fmt.Errorf("env: %q is not the name of a variable", name)
		}
		var err error
		if match := reference.FindStringSubmatch(value); match == nil {
			env[name], err = expandHome(value)
		} else if env[name] = os.Getenv(match[1]); env[name] == "" {
			err = fmt.Errorf("%s is not set in the environment", match[1])
		}
		if err != nil {
			return nil, fmt.Errorf("env.%s: %w", name, err)
		}
	}
	return env, nil
}

// Getenv returns a variable as the CLI gets it, unless a command sets its own.
func (t *Tool) Getenv(name string) string {
	if value, ok := t.Config.Env[name]; ok {
		return value
	}
	if t.withholds(name) {
		return ""
	}
	return os.Getenv(name)
}

// Home returns the home folder of the CLI's user.
func (t *Tool) Home() string {
	own, _ := os.UserHomeDir()
	return cmp.Or(t.Getenv("HOME"), own)
}

func (t *Tool) withholds(name string) bool {
	// Turnout's own settings can hold the keys of other instances.
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "TURNOUT_") || t.program.Withholds(name)
}

// environ returns the CLI's environment. os/exec keeps the last of each name.
func (t *Tool) environ(own map[string]string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return t.withholds(name)
	})
	for _, variables := range []map[string]string{t.Config.Env, own} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			env = append(env, name+"="+variables[name])
		}
	}
	return env
}

// redact blanks the CLI's keys in a message, since backends quote a wrong one.
func (t *Tool) redact(message string) string {
	message = looksLikeKey.ReplaceAllString(message, "${1}[redacted]")
	for _, entry := range t.environ(nil) {
		name, value, _ := strings.Cut(entry, "=")
		message = Redact(message, name, value)
	}
	return message
}

// Redact blanks a setting's value in a message, if its name says it is a secret.
func Redact(message, name, value string) string {
	if len(value) < shortestSecret || !secretName.MatchString(name) {
		return message
	}
	return strings.ReplaceAll(message, value, "[redacted]")
}
