package exits

import (
	"log"
	"testing"
)

func TestMain(*testing.M) { log.Fatal("no cluster") }
