// Package chaos runs random legal administration, traffic and restarts on real
// servers, beside a record of what they acknowledged. A loss-class finding that
// the record bears out is a fault of the server and is printed. Any other is a
// false page and fails the test.
//
//	go test -tags slow -timeout 0 -v ./test/chaos -versions=all -duration=10m -seed=7
//
// A seed fixes the choices, but not how they interleave with elections and polls.
package chaos
