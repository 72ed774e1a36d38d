// Package llama tests the API providers against a real llama-server. Its model is
// random, so the answers are noise, and the protocol is real.
package llama
