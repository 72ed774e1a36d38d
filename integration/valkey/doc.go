// Package valkey tests shared lanes on a real server, which it finds by
// VALKEY_SERVER, or else as valkey-server on PATH.
package valkey
