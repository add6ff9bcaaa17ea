// Command placeholder stands in for the daemon that starts cloud VMs, and starts none.
// It prints the names of its environment's variables and waits to be stopped.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	fmt.Println("This is a placeholder, which starts no VM.")
	for _, variable := range os.Environ() {
		// The values may be cloud credentials.
		name, _, _ := strings.Cut(variable, "=")
		fmt.Println(name, "is set")
	}
	<-ctx.Done()
}
