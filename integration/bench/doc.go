// Package bench measures Turnout beside its peers, and writes the figures into
// docs/performance.md. Run it with "make bench".
//
// A suite is a file NAME_test.go with one test, TestNAME, which publishes its
// tables between the page's markers <!-- NAME --> and <!-- /NAME -->. A suite
// fails on a wrong answer, and never on a time.
package bench
