package spec

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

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
	Object map[string]any
	Node   input.Node
}

// Copy returns the document as an object that the caller may change.
func (d Document) Copy() *unstructured.Unstructured {
	return (&unstructured.Unstructured{Object: d.Object}).DeepCopy()
}

// Read returns the documents in the files that pattern, the value of File, names.
func (s *Source) Read(pattern string) ([]Document, error) {
	files, err := s.glob(pattern)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, file := range files {
		nodes, err := input.ReadYAML(file)
		if err != nil {
			return nil, err
		}
		found, err := s.documents(nodes...)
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
	if strings.Contains(pattern, "://") {
		return nil, unsupported(s.At, `a URL in "file"`, "save the file beside the test")
	}
	path, escaped := pattern, pattern
	if !filepath.IsAbs(pattern) {
		// Only what the user wrote is a pattern; the folder's name is not.
		literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
		path, escaped = filepath.Join(s.dir, pattern), filepath.Join(literal.Replace(s.dir), pattern)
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

func (s *Source) checks() bool { return s.verb == Assert || s.verb == Error }

func (s *Source) documents(nodes ...input.Node) ([]Document, error) {
	var documents []Document
	var errs []error
	for _, node := range nodes {
		if s.checks() && standsAlone(node) {
			document := Document{Node: node}
			errs = append(errs, node.Decode(&document.Object))
			documents = append(documents, document)
			continue
		}
		objects, err := input.Objects([]input.Node{node})
		errs = append(errs, err)
		for _, object := range objects {
			documents = append(documents, Document{Object: object.Object, Node: object.Node})
		}
	}
	return documents, errors.Join(errs...)
}

// standsAlone reports whether a check makes sense with no object. One with a
// plain key and no kind could never match, so as an `error` it could never fail.
func standsAlone(node input.Node) bool {
	keys := node.Keys()
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key input.Node) bool {
		text, _ := key.Text()
		return !match.IsComputedKey(text)
	})
}

func (l *loader) source(verb Verb, body input.Node, in dialect) *Source {
	inlineKey := "resource"
	if verb == Delete {
		inlineKey = "ref"
	}
	file, inline := child(body, "file"), child(body, inlineKey)
	source := &Source{File: field[v1alpha1.Expression](l, body, "file"), At: file.Position(), dir: l.dir, verb: verb}
	var documents []Document
	var err error
	switch {
	case (source.File == "") == inline.IsNull():
		err = input.Errorf(body.Position(), `%q needs either "file" or %q, and not both`, verb, inlineKey)
	case source.File == "" && verb == Delete:
		source.Inline = []Document{l.reference(inline)}
		documents = source.Inline
	case source.File == "":
		source.Inline, err = source.documents(inline)
		documents = source.Inline
	case match.IsTemplate(string(source.File)):
		err = match.ValidateTemplate(file, in.compilers)
	case !l.filesMayChange || strings.Contains(string(source.File), "://"):
		documents, err = source.Read(string(source.File))
	}
	l.fail(err)
	for _, document := range documents {
		l.checkDocument(source, document, in)
	}
	return source
}

func (l *loader) checkDocument(source *Source, document Document, in dialect) {
	if source.checks() {
		l.fail(match.ValidateAssertion(document.Node, in.compilers))
		return
	}
	if in.template {
		l.fail(match.ValidateTemplate(document.Node, in.compilers))
	}
}

// reference turns the `ref` of a delete into the object that it stands for.
func (l *loader) reference(node input.Node) Document {
	l.require(node, strconv.Quote("ref"), "apiVersion", "kind")
	var ref v1alpha1.ObjectReference
	l.fail(node.Decode(&ref))
	var object unstructured.Unstructured
	object.SetAPIVersion(string(ref.APIVersion))
	object.SetKind(string(ref.Kind))
	object.SetNamespace(string(ref.Namespace))
	object.SetName(string(ref.Name))
	object.SetLabels(ref.Labels)
	return Document{Object: object.Object, Node: node}
}
