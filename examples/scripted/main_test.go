package main

func Example() {
	main()
	// Output:
	// completed after 4 handoffs: Fresh every morning.
	// editor decided: Three words at most (It has to fit the sign)
}
