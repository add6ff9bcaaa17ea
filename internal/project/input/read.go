package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v3"
)

// ReadYAML returns the non-empty documents of a YAML or JSON file.
func ReadYAML(path string) ([]Node, error) { return Reader{}.ReadYAML(path) }

// ParseYAML is ReadYAML for data already in memory; file names it in positions.
func ParseYAML(file string, data []byte) ([]Node, error) { return Reader{}.ParseYAML(file, data) }

// ReadYAML returns the non-empty documents of a YAML or JSON file.
func (r Reader) ReadYAML(path string) ([]Node, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return r.ParseYAML(path, data)
}

// ReadStream is ReadYAML for a pipe; name stands for it in positions.
func (r Reader) ReadStream(name string, stream io.Reader) ([]Node, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxFileSize+1))
	if err != nil {
		return nil, Errorf(Position{File: name}, "cannot read it: %v", Cause(err))
	}
	return r.ParseYAML(name, data)
}

func readFile(path string) ([]byte, error) {
	at := Position{File: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, Errorf(at, "the file does not exist%s", SuggestPath("", path))
	case err != nil:
		return nil, Errorf(at, "cannot read the file: %v", Cause(err))
	case info.IsDir():
		return nil, Errorf(at, "this is a folder, not a file")
	case !info.Mode().IsRegular():
		return nil, Errorf(at, "this is not a regular file")
	case info.Size() > maxFileSize:
		return nil, tooLarge(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, Errorf(at, "cannot read the file: %v", Cause(err))
	}
	return data, nil
}

// Cause strips the operation and path from a file system error, for messages
// that name the file themselves.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ParseYAML is ReadYAML for data already in memory; file names it in positions.
func (r Reader) ParseYAML(file string, data []byte) ([]Node, error) {
	if len(data) > maxFileSize {
		return nil, tooLarge(file)
	}
	text, err := normalize(file, data)
	if err != nil {
		return nil, err
	}
	values, err := countValues(file, text)
	if err != nil {
		return nil, err
	}
	r.Warn = firstWarnings(r.Warn)
	roots, err := r.roots(file, text, values)
	if err != nil {
		return nil, err
	}
	check := r.newChecker(file)
	var documents []Node
	for _, root := range roots {
		if _, err := check.walk(root, 0); err != nil {
			return nil, err
		}
		if document := (Node{File: file}).child(root); !document.IsNull() {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func (r Reader) newChecker(file string) *checker {
	return &checker{file: file, anchors: map[*yaml.Node]extent{}, warn: r.Warn, forKustomize: r.ForKustomize}
}

// firstWarnings passes on no more than MaxMistakes warnings.
func firstWarnings(warn func(error)) func(error) {
	if warn == nil {
		return nil
	}
	count := 0
	return func(warning error) {
		if count++; count <= MaxMistakes {
			warn(warning)
		}
	}
}

func (r Reader) roots(file string, text []byte, values int) ([]*yaml.Node, error) {
	roots, err := parse(text)
	if err == nil {
		return roots, nil
	}
	if r.JSONStreams {
		if roots, isStream := parseJSONStream(text); isStream {
			return roots, nil
		}
	}
	mistake := syntaxError(file, text, values, err)
	located, isLocated := errors.AsType[*Error](mistake)
	if r.Warn == nil || !isLocated {
		return nil, mistake
	}
	roots, err = parsePieces(text)
	if err != nil {
		return nil, mistake
	}
	r.Warn(Errorf(located.Position, `all from here to the next "---" is ignored: %s`, located.Message))
	return roots, nil
}

// parse returns the documents of text. With an error, it returns those above it.
func parse(text []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var roots []*yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}
