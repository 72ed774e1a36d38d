// Package gateway tests the gateway with the vendors' own clients, each against
// a backend that speaks the other vendor's format.
package gateway
