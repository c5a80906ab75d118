// Spends its time in goroutines and on the runtime's system stack.
//
//	goroutines MILLISECONDS [PROFILE]
//
// With PROFILE, Go's own profiler writes there.
package main

import (
	"os"
	"runtime/pprof"
	"strconv"
	"sync"
	"syscall"
)

var sink uint64
var kept [64][]byte

func cpuMilliseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1e6
}

//go:noinline
func spin(steps int) {
	value := uint64(1)
	for i := 0; i < steps; i++ {
		value = value*6364136223846793005 + value>>33
	}
	sink += value
}

//go:noinline
func heavy() { spin(900000) }

//go:noinline
func light() { spin(300000) }

// The runtime allocates large blocks on the system stack.
//
//go:noinline
func allocate() {
	for i := range kept {
		kept[i] = make([]byte, 33000)
	}
}

func worker(until int64, done *sync.WaitGroup, steps ...func()) {
	for cpuMilliseconds() < until {
		for _, step := range steps {
			step()
		}
	}
	done.Done()
}

func main() {
	until, _ := strconv.ParseInt(os.Args[1], 10, 64)
	if len(os.Args) > 2 {
		file, _ := os.Create(os.Args[2])
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	var done sync.WaitGroup
	done.Add(2)
	go worker(until, &done, heavy, light)
	go worker(until, &done, heavy, light, allocate)
	done.Wait()
}
