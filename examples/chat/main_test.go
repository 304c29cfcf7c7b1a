package main

func Example() {
	main()
	// Output:
	// Customer: Something in my parcel is broken.
	// Shop: Which item is it?
	// Customer: The cup.
	// Customer: Sorry, I mean the teapot.
	// (a new teapot goes to customer 1042)
	// Shop: A new teapot is on its way.
	// Customer: It has come. Do you want the old one back?
	// Shop: No, you can keep the broken teapot.
}
