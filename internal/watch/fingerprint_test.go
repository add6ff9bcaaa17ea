package watch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestACodeFingerprintFollowsOnlyTheCode(t *testing.T) {
	of := func(code, other string) string {
		dir := t.TempDir()
		for name, text := range map[string]string{"main.go": code, "main_test.go": other, "README.md": other} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return CodeFingerprint(Scope{Roots: []string{dir}})
	}
	if of("a", "x") != of("a", "y") {
		t.Error("the same code in another folder has another fingerprint")
	}
	if of("a", "x") == of("b", "x") {
		t.Error("other code has the same fingerprint")
	}
}
