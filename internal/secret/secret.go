// Package secret keeps the values of Secrets out of what seatrial prints and saves.
package secret

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret value.
const Masked = "(secret)"

const (
	// prefixLength is that of the index's keys. A shorter form is never masked.
	prefixLength = 4

	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// Set is the secret values that a run has seen. It is safe for concurrent use,
// and a nil Set masks nothing.
type Set struct {
	mu sync.RWMutex
	// forms holds every form of every value without its white space, indexed by its first bytes.
	forms map[[prefixLength]byte][]form
	// added has a hash of each key and value, since the same Secrets are learnt again and again.
	added map[[sha256.Size]byte]bool
}

// Is reports whether a value is a Secret.
func Is(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["kind"] == "Secret" && fields["apiVersion"] == "v1"
}

// Learn adds the values of object, if it is a Secret.
func (s *Set) Learn(object map[string]any) {
	if s == nil || !Is(object) {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		values, _ := object[field].(map[string]any)
		for key, value := range values {
			text, _ := value.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			if key == "namespace" && object["type"] == "kubernetes.io/service-account-token" {
				continue // Masking it would hide the namespace's name everywhere.
			}
			s.add(key, text)
		}
	}
}

// Add adds a password, a token or the like.
func (s *Set) Add(value string) {
	if switchValue.MatchString(value) && len(value) < shortestValue {
		return // A variable such as USE_TOKEN=true holds none.
	}
	s.add("password", value)
}

func (s *Set) add(key, value string) {
	id := sha256.Sum256([]byte(key + "\x00" + value))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added[id] {
		return
	}
	if s.added == nil {
		s.added, s.forms = map[[sha256.Size]byte]bool{}, map[[prefixLength]byte][]form{}
	}
	s.added[id] = true
	for _, f := range formsOf(key, value) {
		f.text = squeeze(f.text)
		if first := prefix(f.text); len(f.text) >= prefixLength && !slices.Contains(s.forms[first], f) {
			s.forms[first] = append(s.forms[first], f)
		}
	}
}

func prefix(text string) [prefixLength]byte {
	var first [prefixLength]byte
	copy(first[:], text)
	return first
}

// Mask replaces the secret values in text, also where they overlap.
func (s *Set) Mask(text string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.forms) == 0 {
		return text
	}
	var spans []span
	for _, v := range viewsOf(text) {
		spans = append(spans, s.search(v)...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := 0
	for _, found := range spans {
		if found.from >= done {
			masked.WriteString(text[done:found.from] + Masked)
		}
		done = max(done, found.to)
	}
	return masked.String() + text[done:]
}

// MaskError returns an error with a masked message, and the same causes.
func (s *Set) MaskError(err error) error {
	if err == nil {
		return nil
	}
	masked := s.Mask(err.Error())
	if masked == err.Error() {
		return err
	}
	return maskedError{message: masked, cause: err}
}

type maskedError struct {
	message string
	cause   error
}

func (m maskedError) Error() string { return m.message }
func (m maskedError) Unwrap() error { return m.cause }

// MaskValue returns a copy of a JSON value with its texts masked, and with all
// the data of any Secret in it, however short.
func (s *Set) MaskValue(value any) any {
	switch value := value.(type) {
	case string:
		return s.Mask(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.MaskValue(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = s.MaskValue(field)
		}
		if Is(value) {
			blankData(fields)
		}
		return fields
	}
	return value
}

func blankData(secret map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret[field].(map[string]any)
		for key := range values {
			values[key] = Masked
		}
	}
	metadata, _ := secret["metadata"].(map[string]any)
	if annotations, _ := metadata["annotations"].(map[string]any); annotations[lastApplied] != nil {
		annotations[lastApplied] = Masked
	}
}
