// Package oracle holds the API providers to the vendors' own Go SDKs: the same
// request must be the same on the wire, and the same reply give the same result.
package oracle
