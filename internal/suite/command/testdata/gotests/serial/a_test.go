package serial

import (
	"fmt"
	"os"
	"testing"
)

func note(text string) {
	file, _ := os.OpenFile(os.Getenv("NOTES"), os.O_APPEND|os.O_WRONLY, 0)
	defer file.Close()
	fmt.Fprint(file, text+" ")
}

func TestA(t *testing.T) {
	t.Cleanup(func() { note("cleanup") })
	t.Run("sub", func(t *testing.T) { t.Parallel(); note("a") })
}

func TestB(*testing.T) { note("bug") }

func TestC(_ *testing.T) { note("c") }
