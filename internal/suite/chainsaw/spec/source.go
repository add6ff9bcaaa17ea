package spec

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

var literalGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Source is where an operation's documents come from: the test itself, or files.
type Source struct {
	Inline []Document
	// File is a path, a glob or an expression that gives either.
	File v1alpha1.Expression
	At   input.Position

	dir  string
	verb Verb
}

// Document is an object to write or delete, or a tree to assert.
type Document struct {
	Object      map[string]any
	Node        input.Node
	Annotations Annotations
}

// Copy returns the document as an object that the caller may change.
func (d Document) Copy() *unstructured.Unstructured {
	return (&unstructured.Unstructured{Object: d.Object}).DeepCopy()
}

// Read returns the documents at name, the value of File, which is relative to dir.
func (s Source) Read(ctx context.Context, dir, name string, warn func(error)) ([]Document, error) {
	s.dir = dir
	if !input.IsURL(name) {
		return s.readFiles(name, warn)
	}
	address, err := input.ParseURL(name, s.At)
	if err != nil {
		return nil, err
	}
	nodes, err := input.Reader{Warn: warn}.ReadURL(ctx, address)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, input.Errorf(s.At, "the download holds nothing to %s", s.purpose())
	}
	return s.documents(warn, nodes...)
}

func (s *Source) readFiles(pattern string, warn func(error)) ([]Document, error) {
	files, err := s.glob(pattern)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, file := range files {
		nodes, err := input.Reader{Warn: warn}.ReadYAML(file)
		if err != nil {
			return nil, err
		}
		found, err := s.documents(warn, nodes...)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	if len(documents) == 0 {
		return nil, input.Errorf(s.At, "%q holds nothing to %s", pattern, s.purpose())
	}
	return documents, nil
}

func (s *Source) purpose() Verb {
	if s.verb == Error {
		return "check"
	}
	return s.verb
}

func (s *Source) glob(pattern string) ([]string, error) {
	path, escaped := pattern, pattern
	if !filepath.IsAbs(pattern) {
		// Only what the user wrote is a pattern; the folder's name is not.
		path, escaped = filepath.Join(s.dir, pattern), filepath.Join(literalGlob.Replace(s.dir), pattern)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, input.Errorf(s.At, "%q is a folder; name its files, as in %q", pattern, filepath.Join(pattern, "*.yaml"))
	}
	files, err := filepath.Glob(escaped)
	if err != nil {
		return nil, input.Errorf(s.At, "%q is not a valid pattern; check its brackets", pattern)
	}
	if len(files) == 0 {
		return nil, input.Errorf(s.At, "no file matches %q%s", pattern, input.SuggestPath(s.dir, path))
	}
	return files, nil
}

func (l *loader) source(verb Verb, body input.Node, in Settings) *Source {
	inlineKey := "resource"
	if verb == Delete {
		inlineKey = "ref"
	}
	file, inline := child(body, "file"), child(body, inlineKey)
	source := &Source{File: field[v1alpha1.Expression](l, body, "file"), At: file.Position(), dir: l.dir, verb: verb}
	var documents []Document
	var err error
	switch {
	case source.File == "" && inline.IsNull():
		l.invalid(input.Errorf(body.Position(), `%q needs either "file" or %q`, verb, inlineKey))
	case source.File != "" && !inline.IsNull():
		l.loadError(input.Errorf(body.Position(), `%q needs either "file" or %q, and not both`, verb, inlineKey))
	case source.File == "" && verb == Delete:
		source.Inline = []Document{l.reference(inline)}
		documents = source.Inline
	case source.File == "":
		source.Inline, err = source.documents(l.warn, inline)
		l.invalid(err)
		documents = source.Inline
	case match.IsTemplate(string(source.File)):
		l.runError(match.ValidateTemplate(file, in.languages()))
	case input.IsURL(string(source.File)):
		_, err = input.ParseURL(string(source.File), source.At)
		l.runError(err)
	case l.filesMayChange:
		// What is wrong with the file as it is now may not be when it is used.
		defer l.optional()()
		documents, _ = source.readFiles(string(source.File), l.warn)
	default:
		documents, err = source.readFiles(string(source.File), l.warn)
		l.runError(err)
	}
	l.checkDocuments(source, documents, in)
	for _, document := range documents {
		l.warn(kuttlObject(document.Node))
	}
	return source
}

// reference turns the `ref` of a delete into the object that it stands for.
func (l *loader) reference(node input.Node) Document {
	l.requireToRun(node, strconv.Quote("ref"), "apiVersion", "kind")
	var ref v1alpha1.ObjectReference
	l.loadError(node.Decode(&ref))
	var object unstructured.Unstructured
	object.SetAPIVersion(string(ref.APIVersion))
	object.SetKind(string(ref.Kind))
	object.SetNamespace(string(ref.Namespace))
	object.SetName(string(ref.Name))
	object.SetLabels(ref.Labels)
	return Document{Object: object.Object, Node: node}
}
