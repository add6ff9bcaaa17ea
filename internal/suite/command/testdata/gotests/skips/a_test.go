package skips

import "testing"

func TestSkips(t *testing.T) {
	t.Run("all", func(t *testing.T) { t.Skip("not today") })
}
