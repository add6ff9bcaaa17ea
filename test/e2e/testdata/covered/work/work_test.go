package work

func ExampleOnlyInUnitTests() {
	OnlyInUnitTests()
	// Output: unit
}
