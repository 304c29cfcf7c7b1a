package main

func Example() {
	main()
	// Output:
	// backend wrote CHANGELOG.md
	// backend wrote api/routes.txt
	// frontend was refused: Tool 'write_file' failed: api/routes.txt is owned by branch b1 (backend) (api)
	// frontend wrote CHANGELOG.md
	// frontend wrote web/index.html
	// writer wrote CHANGELOG.md
	// writer wrote docs/health.md
	// CHANGELOG.md has 3 lines
	// completed: The health check is served, shown and documented.
}
