package main

func Example() {
	main()
	// Output:
	// Weiche from railway
	// {"text":"Zug"} from everyday
}
