// Package integration tests Turnout against the real programs that it relies on.
// Run it with "make test-integration".
package integration
