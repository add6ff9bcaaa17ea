package chainsaw

import (
	"fmt"
	"strings"
	"sync"

	"github.com/jmespath-community/go-jmespath/pkg/binding"
)

// maxStreamSize bounds the memory that $stdout and $stderr take. Chainsaw has no bound.
const maxStreamSize = 256 << 20

// stream holds what a program writes to one of its outputs.
type stream struct {
	name string
	mu   sync.Mutex
	text strings.Builder
	// overflowed is set once the program has written more than is kept.
	overflowed bool
	// read is set once an expression has asked for the text.
	read bool
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overflowed || s.text.Len()+len(data) > maxStreamSize {
		s.overflowed = true
		s.text.Reset()
		return len(data), nil
	}
	return s.text.Write(data)
}

// bindTo makes the stream a variable.
func (s *stream) bindTo(outer scope) scope {
	return outer.bindLazily(s.name, func() any {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.read = true
		return s.text.String()
	})
}

func (s *stream) wasRead() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read
}

// incomplete returns an error if an expression has read the stream although it was too long to keep.
// The variable itself cannot fail, since JMESPath's filters and CEL's || swallow errors.
func (s *stream) incomplete() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.overflowed || !s.read {
		return nil
	}
	return fmt.Errorf("$%s is longer than %d MiB, so it cannot be checked; filter it in the script", s.name, maxStreamSize>>20)
}

// bindLazily binds a variable whose value is asked for each time that an expression reads it.
func (s scope) bindLazily(name string, value func() any) scope {
	s.Bindings = s.Bindings.Register("$"+name, binding.NewDelegate(func() (any, error) { return value(), nil }))
	return s
}
