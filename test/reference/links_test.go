package reference

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/russross/blackfriday/v2"
)

func TestLinksResolve(t *testing.T) {
	for _, page := range allPages(t) {
		for _, link := range brokenLinks(t, os.DirFS(repository), page) {
			t.Errorf("%s: %s leads nowhere", page, link)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	var listed []string
	for _, link := range nodes(t, os.DirFS(repository), index, blackfriday.Link) {
		listed = append(listed, path.Join("docs", string(link.Destination)))
	}
	for _, page := range allPages(t) {
		belongs := strings.HasPrefix(page, "docs/") && path.Base(page) != "README.md"
		if belongs && !slices.Contains(listed, page) {
			t.Errorf("%s does not list %s", index, page)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const links = "# Own\n\n| a |\n| --- |\n| [1](#own) [2](#other) [3](../b.md#flags-of-test-up) [4](../b.md#comment) |\n\n" +
		"[5](b.md) ![6](c.png) [7](../b.md#twice-1) [8](https://example.com/c.md) `[9](d.md)`\n"
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte(links)},
		"b.md":      {Data: []byte("## Flags of `test`, up\n\n```sh\n# comment\n```\n\n## Twice\n\n## Twice\n")},
	}
	want := []string{"#other", "../b.md#comment", "b.md", "c.png"}
	if got := brokenLinks(t, files, "docs/a.md"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// allPages returns the repository's Markdown files.
func allPages(t *testing.T) []string {
	pages, err := fs.Glob(os.DirFS(repository), "*.md")
	if err != nil {
		t.Fatal(err)
	}
	collect := func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// A hidden folder may be a Python environment, which has other projects' pages.
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return nil
	}
	for _, folder := range []string{"docs", "examples", "sdk", "test"} {
		if err := fs.WalkDir(os.DirFS(repository), folder, collect); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Contains(pages, "docs/reference/commands.md") {
		t.Fatalf("found only %v", pages)
	}
	return pages
}

func brokenLinks(t *testing.T, files fs.FS, page string) []string {
	var broken []string
	for _, node := range nodes(t, files, page, blackfriday.Link, blackfriday.Image) {
		if destination := string(node.Destination); !resolves(t, files, page, destination) {
			broken = append(broken, destination)
		}
	}
	return broken
}

// resolves does not follow links to other sites.
func resolves(t *testing.T, files fs.FS, page, destination string) bool {
	link, err := url.Parse(destination)
	if err != nil {
		return false
	}
	if link.IsAbs() {
		return true
	}
	target := page
	if link.Path != "" {
		target = path.Join(path.Dir(page), link.Path)
	}
	info, err := fs.Stat(files, target)
	if err != nil {
		return false
	}
	if link.Fragment == "" {
		return true
	}
	return !info.IsDir() && slices.Contains(anchors(t, files, target), link.Fragment)
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors names the headings as GitHub does.
func anchors(t *testing.T, files fs.FS, page string) []string {
	var all []string
	for _, heading := range nodes(t, files, page, blackfriday.Heading) {
		var text string
		heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
			text += string(node.Literal)
			return blackfriday.GoToNext
		})
		name := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(text), ""), " ", "-")
		anchor := name
		for i := 1; slices.Contains(all, anchor); i++ {
			anchor = fmt.Sprint(name, "-", i)
		}
		all = append(all, anchor)
	}
	return all
}

// nodes returns the Markdown elements of the given types on a page.
func nodes(t *testing.T, files fs.FS, page string, types ...blackfriday.NodeType) []*blackfriday.Node {
	text, err := fs.ReadFile(files, page)
	if err != nil {
		t.Fatal(err)
	}
	var found []*blackfriday.Node
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.SpaceHeadings))
	parser.Parse(text).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		if entering && slices.Contains(types, node.Type) {
			found = append(found, node)
		}
		return blackfriday.GoToNext
	})
	return found
}
