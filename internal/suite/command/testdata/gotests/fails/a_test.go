package fails

import (
	"fmt"
	"testing"
)

func TestPasses(t *testing.T) { fmt.Println("noise") }

func TestFails(t *testing.T) { t.Error("no luck") }

func TestTable(t *testing.T) {
	t.Run("good", func(t *testing.T) { t.Parallel() })
	t.Run("bad", func(t *testing.T) { t.Parallel(); t.Fatal("want 1\ngot 2") })
}
