package runstep

import (
	"io"
	"os"
)

// streams copies what the child process writes into pipes. Each copy gives one result.
type streams []chan error

// pipeTo returns the end that the child writes to.
func (s *streams) pipeTo(to io.Writer) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	*s = append(*s, result)
	go func() {
		_, err := io.Copy(to, reader)
		_ = reader.Close() // After a failed write, this stops the child too.
		result <- err
	}()
	return writer, nil
}

// finish closes our copies of the child's files, and waits until the pipes are empty. A failure to write what
// came from them is returned in preference to failure, of which it is the cause.
func (s streams) finish(files []*os.File, failure error) error {
	for _, file := range files {
		_ = file.Close()
	}
	for _, result := range s {
		if err := <-result; err != nil {
			failure = err
		}
	}
	return failure
}
