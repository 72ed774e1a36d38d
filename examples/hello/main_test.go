package main

import "os"

func Example() {
	os.Setenv("TURNOUT_PROMPTGEN__DEFAULTPROVIDER", "echo")
	defer os.Unsetenv("TURNOUT_PROMPTGEN__DEFAULTPROVIDER")

	main()
	// Output: echo says: [echo: no model was asked] Say ok.
}
