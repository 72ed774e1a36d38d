// Package valkey tests shared lanes on a real server.
package valkey
