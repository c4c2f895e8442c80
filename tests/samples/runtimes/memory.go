// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
package main

import "fmt"

type node struct {
	next    *node
	a, b, c int64
}

func filled(size int) []byte {
	bytes := make([]byte, size)
	for at := 0; at < size; at += 4096 {
		bytes[at] = 1
	}
	return bytes
}

func build(small bool) interface{} {
	if !small {
		return filled(1 << 20)
	}
	var head *node
	for i := 0; i < 1<<15; i++ {
		head = &node{next: head}
	}
	return head
}

func down(levels int) int {
	if levels == 0 {
		return 0
	}
	return down(levels-1) + 1
}

var kept []interface{}

func main() {
	var how string
	var mib int
	fmt.Scan(&how, &mib)
	kept = make([]interface{}, mib)

	if how == "deep" {
		down(mib)
	} else if how == "array" {
		kept[0] = filled(mib << 20)
	} else {
		for i := 0; i < 4*mib; i++ {
			kept[i%mib] = build(how == "objects")
		}
	}
	fmt.Println("ok")
}
