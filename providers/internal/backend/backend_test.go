package backend_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/providers/internal/backend"
)

func TestTidyMakesOneShortLineWithoutKeys(t *testing.T) {
	secrets := []string{"", "1", "long-secret", "long-secret-and-more"}
	for said, want := range map[string]string{
		"error 1:\r\n  long-secret.":      "error 1: [redacted]",
		"long-secret-and-more":            "[redacted]",
		"bad key sk-abcdefgh":             "bad key [redacted]",
		"at https://host.invalid/?key=ab": "at https://host.invalid/?[redacted]",
		"x" + strings.Repeat("é", 300):    "x" + strings.Repeat("é", 199) + "…",
	} {
		assert.Equal(t, want, backend.Tidy(said, secrets))
	}
}
