package watch

import "testing"

func TestWhatAScopeSkips(t *testing.T) {
	scope := Scope{
		Roots: []string{"/p"}, Whole: []string{"/p/rootfs"}, Excluded: []string{"/p/out"}, Patterns: []string{"*.md", "docs/site"},
	}
	for _, c := range []struct {
		path        string
		isDir, want bool
	}{
		{"/p/main.go", false, false},
		{"/p/.main.go.swp", false, true},
		{"/p/debug.log", false, true},
		{"/p/.chainsaw.yaml", false, false},
		{"/p/.git", true, true},
		{"/p/bin", true, true},
		{"/p/cmd/bin", true, false},
		{"/p/rootfs/.config", true, false},
		{"/p/rootfs/a~", false, true},
		{"/p/out", true, true},
		{"/p/a/README.md", false, true},
		{"/p/docs/site", true, true},
		{"/p/a/docs/site", true, false},
	} {
		if got := scope.skips(c.path, c.isDir); got != c.want {
			t.Errorf("%s: skipped is %v", c.path, got)
		}
	}
}
