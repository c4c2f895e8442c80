// A probe: a program of known output.
package main

import (
	"bufio"
	"fmt"
	"os"
)

func main() {
	input := bufio.NewReader(os.Stdin)
	sum := 0

	for c, err := input.ReadByte(); err == nil; c, err = input.ReadByte() {
		sum += int(c)
	}
	fmt.Println(sum)
}
