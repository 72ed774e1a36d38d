package main

func Example() {
	main()
	// Output:
	// At nine. [faq: answered]
	// [echo: no model was asked] Why? [faq: not a known question echo: answered]
}
