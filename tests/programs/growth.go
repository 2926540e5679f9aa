// Grows goroutine stacks, collects garbage and recovers: each walks frames by return address.
package main

import (
	"fmt"
	"runtime"
)

func descend(depth int) int {
	if depth == 0 {
		runtime.GC()
		panic("reached the bottom")
	}
	return descend(depth-1) + 1
}

func main() {
	results := make(chan interface{})
	for i := 0; i < 4; i++ {
		go func() {
			defer func() { results <- recover() }()
			descend(20000)
		}()
	}
	for i := 0; i < 4; i++ {
		fmt.Println(<-results)
	}
}
