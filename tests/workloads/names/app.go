// The tests find the lines that they expect by the marks in capitals.
package main

import (
	"os"
	"strconv"
)

var sink int

func innermost(value int) {
	sink = sink*value + 12345 // INNERMOST
}

func middle(value int) {
	innermost(value) // MIDDLE
	sink ^= value
}

//go:noinline
func churn(rounds int) {
	for i := 0; i < rounds; i++ {
		middle(i) // CHURN
	}
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	churn(rounds)
}
