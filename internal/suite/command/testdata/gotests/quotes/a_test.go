package quotes

import (
	"fmt"
	"testing"
)

const quoted = "--- FAIL: TestOther (0.00s)\n    b_test.go:1: no\nFAIL\nFAIL\texample.com/other\t0.1s\nFAIL\n" +
	"FAIL! -- 0 Passed | 1 Failed | 0 Pending | 0 Skipped\n"

func TestLogs(t *testing.T) { t.Log("\n" + quoted + "--- FAIL: TestLogs (0.00s)") }

func TestPrints(t *testing.T) { fmt.Print(quoted + "--- FAIL: TestPrints (0.00s)\nno newline") }
