// Goroutines that only SIGURG can preempt, garbage, faults, calls into C and child processes.
package main

// static long triangle(long n) { volatile long sum = 0; while (n) sum += n--; return sum; }
import "C"

import (
	"fmt"
	"os/exec"
	"runtime"
)

func fault(pointer *int) (result int) {
	defer func() {
		if recover() != nil {
			result = 7
		}
	}()
	return *pointer
}

func work(seed uint64, result chan<- int) {
	table, sum := map[uint64][]byte{}, 0
	for i := 0; i < 100000; i++ {
		seed = seed*6364136223846793005 + 1
		table[seed>>54] = make([]byte, seed>>56)
		sum += len(table[seed>>30&1023])
		if i%100 == 0 {
			sum += fault(nil) + int(C.triangle(5000))
		}
	}
	result <- sum
}

func main() {
	go func() {
		for {
		}
	}()
	for round := uint64(0); round < 6; round++ {
		result := make(chan int)
		for i := uint64(0); i < 4; i++ {
			go work(round*4+i, result)
		}
		runtime.GC()
		fmt.Println(exec.Command("sh", "-c", "exit 3").Run())
		fmt.Println(<-result + <-result + <-result + <-result)
	}
}
