package reference

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	// exampleProject is the project that the guides quote, and run their commands in.
	exampleProject = "docs/example"
	// tutorial needs no captions, because TestMachineTutorial in test/e2e runs each of its blocks.
	tutorial = "docs/getting-started/tutorial.md"
)

// The caption below a code block tells the reader how the block is tested.
var (
	runCaption      = regexp.MustCompile(`^<sub>A test runs this in \[` + exampleProject + `\]\(\S+\)\.</sub>$`)
	excerptCaption  = regexp.MustCompile(`^<sub>From \[(` + exampleProject + `/\S+)\]\((\S+)\), which a test runs\.</sub>$`)
	fragmentCaption = regexp.MustCompile(`^<sub>Fragment: not run by a test\.</sub>$`)
)

// codeBlock is a fenced block of a page.
type codeBlock struct {
	page     string
	line     int
	language string
	body     string
	// caption is the first line of text after the block.
	caption string
}

func (b codeBlock) position() string { return fmt.Sprintf("%s:%d", b.page, b.line) }

func TestEachExampleIsRunOrMarkedAsAFragment(t *testing.T) {
	schema := compileSchema(t)
	for _, block := range guideBlocks(t) {
		if err := checkBlock(os.DirFS(repository), schema, block); err != nil {
			t.Errorf("%s: %v", block.position(), err)
		}
	}
}

// guideBlocks returns the blocks that need a caption. Those of the README come last.
func guideBlocks(t *testing.T) []codeBlock {
	var blocks []codeBlock
	for _, pattern := range []string{"docs/getting-started/*.md", "docs/guides/*.md", "README.md"} {
		pages, err := fs.Glob(os.DirFS(repository), pattern)
		if err != nil || len(pages) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, page := range pages {
			if page != tutorial {
				blocks = append(blocks, codeBlocks(page, read(t, page))...)
			}
		}
	}
	return blocks
}

var fencedBlock = regexp.MustCompile("(?ms)^ *(?:```|~~~)([^\n]*)\n(.*?)^ *(?:```|~~~)$")

func codeBlocks(page, text string) []codeBlock {
	var blocks []codeBlock
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		caption, _, _ := strings.Cut(strings.TrimSpace(text[at[1]:]), "\n")
		blocks = append(blocks, codeBlock{
			page:     page,
			line:     strings.Count(text[:at[0]], "\n") + 1,
			language: text[at[2]:at[3]],
			body:     text[at[4]:at[5]],
			caption:  caption,
		})
	}
	return blocks
}

// checkBlock verifies what a block's caption says, as far as that is possible without a cluster.
func checkBlock(files fs.FS, schema *jsonschema.Schema, block codeBlock) error {
	switch {
	case runCaption.MatchString(block.caption):
		if !strings.HasPrefix(block.body, "$ ") {
			return errors.New(`a block that is run must start with a command after "$ "`)
		}
		return nil
	case excerptCaption.MatchString(block.caption):
		return checkExcerpt(files, block)
	case !fragmentCaption.MatchString(block.caption):
		return fmt.Errorf("no caption says whether a test runs this block; see %s/README.md", exampleProject)
	case block.language == "yaml":
		return checkSettings(schema, block.body)
	}
	return nil
}

func checkExcerpt(files fs.FS, block codeBlock) error {
	caption := excerptCaption.FindStringSubmatch(block.caption)
	file, link := caption[1], caption[2]
	if path.Join(path.Dir(block.page), link) != file {
		return fmt.Errorf("the caption names %s, but links to %s", file, link)
	}
	text, err := fs.ReadFile(files, file)
	if err != nil {
		return err
	}
	if !isExcerpt(block.body, string(text)) {
		return fmt.Errorf("this block is not an excerpt of %s", file)
	}
	return nil
}

// isExcerpt allows the file to indent all the lines further, and a "# ..." line to stand for any lines.
func isExcerpt(excerpt, file string) bool {
	const deepestIndent = 16
	indents := []string{"\t"}
	for spaces := range deepestIndent + 1 {
		indents = append(indents, strings.Repeat(" ", spaces))
	}
	for _, indent := range indents {
		pattern := "(?m)^"
		for line := range strings.Lines(excerpt) {
			switch strings.TrimSpace(line) {
			case "# ...":
				pattern += `(.*\n)+`
			case "":
				pattern += `\n`
			default:
				pattern += indent + regexp.QuoteMeta(line)
			}
		}
		if regexp.MustCompile(pattern).MatchString(file) {
			return true
		}
	}
	return false
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(repository, "seatrial.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// checkSettings validates some top-level keys of a seatrial.yaml.
func checkSettings(schema *jsonschema.Schema, text string) error {
	settings := map[string]any{"apiVersion": config.APIVersion}
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return err
	}
	return schema.Validate(settings)
}

func TestCodeBlocksAreFoundWithTheirCaptions(t *testing.T) {
	got := codeBlocks("a.md", "# A\n\n```sh\nls\n```\n\nBelow.\nMore.\n\n1. Item\n\n   ~~~\n   b\n   ~~~\n")
	want := []codeBlock{
		{page: "a.md", line: 3, language: "sh", body: "ls\n", caption: "Below."},
		{page: "a.md", line: 12, body: "   b\n"},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(codeBlock{})); diff != "" {
		t.Error(diff)
	}
}

func TestUntrueCaptionsAreFound(t *testing.T) {
	const (
		run      = "<sub>A test runs this in [docs/example](example).</sub>"
		excerpt  = "<sub>From [docs/example/a.yaml](example/a.yaml), which a test runs.</sub>"
		fragment = "<sub>Fragment: not run by a test.</sub>"
	)
	files := fstest.MapFS{"docs/example/a.yaml": {Data: []byte("top:\n  a: 1\n  b: 2\n  c: 3\n")}}
	schema := compileSchema(t)
	for _, test := range []struct{ name, body, caption, wantError string }{
		{"no caption", "a: 1\n", "Some text.", "no caption"},
		{"command", "$ seatrial up\n", run, ""},
		{"nothing to run", "seatrial up\n", run, "must start with a command"},
		{"excerpt", "a: 1\nb: 2\n", excerpt, ""},
		{"marked gap", "top:\n  # ...\n  c: 3\n", excerpt, ""},
		{"unmarked gap", "a: 1\nc: 3\n", excerpt, "not an excerpt"},
		{"other value", "a: 2\n", excerpt, "not an excerpt"},
		{"other nesting", "top:\na: 1\n", excerpt, "not an excerpt"},
		{"other link", "a: 1\n", strings.Replace(excerpt, "(example/a", "(example/b", 1), "links to"},
		{"file that no test runs", "a: 1\n", strings.ReplaceAll(excerpt, "example/", ""), "no caption"},
		{"fragment", "cluster: {nodes: 2}\n", fragment, ""},
		{"fragment with an unknown key", "cluster: {nodez: 2}\n", fragment, "nodez"},
	} {
		t.Run(test.name, func(t *testing.T) {
			block := codeBlock{page: "docs/a.md", language: "yaml", body: test.body, caption: test.caption}
			expectError(t, checkBlock(files, schema, block), test.wantError)
		})
	}
}

// expectError expects an error that contains want, or no error if want is empty.
func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil {
		t.Errorf("got %v, want no error", err)
	}
	if want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
