package serial_test

import "testing"

func TestD(t *testing.T) { t.Skip("not today") }
