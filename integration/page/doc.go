// Package page tests the gateway's status page in Chromium, which it finds by
// CHROMIUM, or else as chromium on PATH. With -screenshots DIR it saves what it sees.
package page
