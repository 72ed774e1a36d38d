package fault_test

import (
	"errors"
	"fmt"

	"github.com/turnout-go/turnout/fault"
)

func Example() {
	var err error = fault.Auth.Errorf("not logged in").WithFix(`run "acme login"`)

	fmt.Println(err)
	fmt.Println(errors.Is(err, fault.Unavailable), fault.Of(err).Reason)
	// Output:
	// not logged in: run "acme login"
	// true auth
}
