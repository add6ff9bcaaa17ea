package parallel

import (
	"os"
	"testing"
)

func TestA(t *testing.T) { t.Parallel() }

func TestB(t *testing.T) {
	t.Parallel()
	file, _ := os.OpenFile(os.Getenv("NOTES"), os.O_APPEND|os.O_WRONLY, 0)
	defer file.Close()
	file.WriteString("bug ")
}
