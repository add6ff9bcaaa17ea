// Package secret keeps the values of Secrets out of what seatrial prints and saves.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Masked stands in for a secret value.
const Masked = "(secret)"

const (
	// Shorter values, such as "true" or "5432", would mask ordinary words.
	shortestValue = 6
	// A line of a longer value, such as a key, may be printed alone.
	shortestLine = 20

	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// Set is the secret values that a run has seen. It is safe for concurrent use,
// and a nil Set masks nothing.
type Set struct {
	mu sync.RWMutex
	// forms holds every encoding of every value, indexed by its first bytes.
	forms map[[shortestValue]byte][]string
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
			s.Add(text)
		}
	}
}

// Add adds one value.
func (s *Set) Add(value string) {
	forms := encodings(value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms == nil {
		s.forms = map[[shortestValue]byte][]string{}
	}
	for _, form := range forms {
		key := prefix(form)
		if len(form) >= shortestValue && !slices.Contains(s.forms[key], form) {
			s.forms[key] = append(s.forms[key], form)
		}
	}
}

// encodings returns the forms in which a value may turn up in output.
func encodings(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	if trimmed := strings.TrimSpace(value); len(trimmed) >= shortestValue {
		inJSON, _ := json.Marshal(trimmed)
		inGo := strconv.Quote(trimmed)
		forms = append(forms, trimmed, string(inJSON[1:len(inJSON)-1]), inGo[1:len(inGo)-1], url.QueryEscape(trimmed))
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		isPEMBoundary := strings.HasPrefix(line, "-----")
		if len(line) >= shortestLine && !isPEMBoundary {
			forms = append(forms, line)
		}
	}
	return forms
}

func prefix(text string) [shortestValue]byte {
	var first [shortestValue]byte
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
	var masked strings.Builder
	done := 0
	for i := 0; i+shortestValue <= len(text); i++ {
		for _, form := range s.forms[prefix(text[i:])] {
			if !strings.HasPrefix(text[i:], form) || insideMask(text, i, len(form)) {
				continue
			}
			if i >= done {
				masked.WriteString(text[done:i] + Masked)
			}
			done = max(done, i+len(form))
		}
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

// insideMask reports whether a match is part of Masked itself, as the value "secret" would be.
func insideMask(text string, at, length int) bool {
	return at > 0 && length < len(Masked) && strings.HasPrefix(text[at-1:], Masked)
}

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
