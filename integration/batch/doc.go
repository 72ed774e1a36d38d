// Package batch tests that the turnout command's batches survive a kill and a full disk.
package batch
